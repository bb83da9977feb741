#include "agent/mpi/mpi.h"

#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/brief.h"
#include "agent/mpi/world.h"
#include "agent/start/probe.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

/* ---- A world's life */

static struct world *find_world(struct agent *agent, uint64_t gang) {
    LIST_EACH (world, &agent->worlds, struct world, in_agent) {
        if (world->gang == gang)
            return world;
    }
    return NULL;
}

static void copy_layout(struct world *world, const struct gang *gang) {
    world->gang = gang->layout->id;
    world->nodes = (uint32_t)gang->layout->n_blocks;
    world->firsts = must_allocate(world->nodes, sizeof *world->firsts);
    world->counts = must_allocate(world->nodes, sizeof *world->counts);
    world->names = must_allocate(world->nodes, sizeof *world->names);
    for (uint32_t node = 0; node < world->nodes; node++) {
        const Wire__Block *block = gang->layout->blocks[node];
        world->firsts[node] = block->first;
        world->counts[node] = block->count;
        world->names[node] = must_copy(block->agent);
        if (block == gang->block)
            world->self = node;
    }
}

static struct world *make_world(const struct task *task) {
    const struct gang *gang = task->rank.gang;
    struct world *world = NEW(struct world);
    world->agent = task->agent;
    copy_layout(world, gang);
    snprintf(world->name, sizeof world->name, "halter-%" PRIu64, world->gang);
    world->settings = (struct settings){
        .name = world->name,
        .node = world->names[world->self],
        .folder = world->folder,
        .key = bytes_hash(world->gang, bytes_of_text(task->agent->connection.access.farm)),
        .size = gang->size,
        .first = gang->block->first,
        .count = gang->block->count,
    };
    world->members = must_allocate(world->settings.count, sizeof *world->members);
    for (uint32_t i = 0; i < world->settings.count; i++)
        world->members[i] = (struct member){.world = world, .rank = world->settings.first + i};
    exchange_init(&world->exchange, &world_exchange_handlers, world->self, world->nodes);
    list_append(&task->agent->worlds, &world->in_agent);
    return world;
}

static bool has_only_loopback(void) {
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0)
        return false;
    bool found = false;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next)
        found |= each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
                 (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
    freeifaddrs(all);
    return !found;
}

/* Then neither agent knows which cores the other's ranks are on. */
static bool shares_host(const struct gang *gang) {
    for (size_t i = 0; i < gang->layout->n_blocks; i++) {
        const Wire__Block *block = gang->layout->blocks[i];
        if (block != gang->block && strcmp(block->host, gang->block->host) == 0)
            return true;
    }
    return false;
}

static void close_world(struct world *world) {
    pmi_server_close(&world->pmi);
    pmix_server_close(&world->pmix);
    if (world->folder[0])
        file_remove_tree(world->folder);
    world->folder[0] = '\0';
}

static bool open_world(struct world *world, const struct task *task, const struct command *command,
                       struct error *error) {
    char folder[] = SETTINGS_FOLDER "XXXXXX";
    if (!mkdtemp(folder))
        return fail_errno(error, "cannot make a folder in /dev/shm, where ranks share memory");
    snprintf(world->folder, sizeof world->folder, "%s", folder);
    if (!pmi_server_open(world, error) || !pmix_server_open(world, error)) {
        close_world(world);
        return false;
    }
    world->settings.is_crowded = rank_is_crowded(task) || shares_host(task->rank.gang);
    world->settings.is_watched = task->brief->spec->on_crash != WIRE__ON_CRASH__OFF;
    world->settings.only_loopback = world->nodes > 1 && has_only_loopback();
    settings_read_files(&world->settings, &command->environment);
    return true;
}

static void free_world(struct world *world) {
    close_world(world);
    exchange_free(&world->exchange);
    for (uint32_t i = 0; i < world->settings.count; i++) {
        free(world->members[i].program);
        free(world->members[i].failure);
    }
    for (uint32_t node = 0; node < world->nodes; node++)
        free(world->names[node]);
    list_leave(&world->in_agent);
    buffer_free(&world->settings.chosen);
    free(world->members);
    free(world->names);
    free(world->counts);
    free(world->firsts);
    free(world);
}

/* ---- Tasks */

void mpi_admit(struct task *task) {
    if (!task->rank.gang)
        return;
    task->world = find_world(task->agent, task->rank.gang->layout->id) ?: make_world(task);
    task->world->holders++;
}

static struct member *member_of(const struct task *task) {
    return task->world ? world_find_member(task->world, task->entry.task) : NULL;
}

void mpi_discard(struct task *task) {
    struct member *member = member_of(task);
    if (member)
        member->task = NULL;
    if (task->world && --task->world->holders == 0)
        free_world(task->world);
}

bool mpi_apply(struct task *task, struct command *command, struct error *error) {
    struct member *member = member_of(task);
    if (!member)
        return true;
    struct world *world = member->world;
    if (!world->folder[0] && !open_world(world, task, command, error))
        return false;
    const char *program = (const char *)command->arguments.data;
    free(member->program);
    member->program =
        must_format("%s%s", program, strlen(program) + 1 < command->arguments.size ? " ..." : "");
    settings_apply(&world->settings, member->rank, task->brief->spec->overrides,
                   &command->environment);
    return probe_preload(&command->environment, "mpi", error);
}

void mpi_brief_keeper(struct task *task, Keeper__Rank *room, Keeper__Start *start) {
    struct member *member = member_of(task);
    if (!member)
        return;
    member->task = task;
    *room = (Keeper__Rank)KEEPER__RANK__INIT;
    room->number = member->rank;
    room->folder = member->world->folder;
    start->rank = room;
}

void mpi_judge(struct task *task, Wire__Status *status) {
    struct member *member = member_of(task);
    if (!member || member->has_ended)
        return;
    member_end(member, status);
    if (member->world->ended == member->world->settings.count)
        close_world(member->world);
}

/* ---- The agent's loop */

void mpi_receive(struct agent *agent, const Wire__Share *share) {
    struct world *world = find_world(agent, share->gang);
    if (world)
        exchange_receive(&world->exchange, share, agent->now);
}

void mpi_resume(struct agent *agent) {
    LIST_EACH (world, &agent->worlds, struct world, in_agent)
        exchange_remind(&world->exchange, agent->now);
}

void mpi_tend(struct agent *agent) {
    LIST_EACH (world, &agent->worlds, struct world, in_agent) {
        if (agent->now >= world->exchange.reminder)
            exchange_remind(&world->exchange, agent->now);
        agent_wake_by(agent, world->exchange.reminder);
    }
}
