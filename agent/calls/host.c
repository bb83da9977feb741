#include "agent/calls/host.h"

#include <stdlib.h>
#include <string.h>

#include "agent/brief.h"
#include "agent/files/freight.h"
#include "agent/files/workspace.h"
#include "agent/start/command.h"
#include "agent/start/environment.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/desk.h"

#define DEFAULT_MAX_IDLE (30 * SECOND)

/* A batch is meant to end well before its keeper's first tick would cut it short, and to fit in a
 * socket's buffer. */
#define BATCH_TIME (4 * MILLISECOND)
#define BATCH_BYTES (64 * KIB)

enum {
    BATCH_GROWTH = 4
};

struct host {
    struct brief *brief;
    struct keeper *keeper;
    struct command command;
    struct workspace *workspace; /* NULL if it is its one call's */
    struct resources demand;
    uint64_t gpus;

    struct buffer batch; /* struct task *, until the keeper has said which ones ran */
    struct buffer assignments;
    struct buffer packed;
    Keeper__Calls calls;
    struct inbox inbox;

    uint64_t served;
    uint64_t peak_memory;
    size_t stride; /* how many calls its next batch may have */
    size_t sprinted;
    int64_t sprint_started;
    int64_t idle_since;
    struct list_node in_state;
};

static const Wire__Hosting *hosting_of(const struct host *host) {
    return host->brief->spec->hosting;
}

/* Whether nothing about the call depends on its being the only one in its process and folder. */
static bool can_share(const struct task *task) {
    const Wire__Spec *spec = task->brief->spec;
    const Wire__Record *record = task->record;
    return record->call && !task->flaw && !task->entry.halted && !record->has_overrides &&
           !record->directory && !record->cargo && !spec->memcheck &&
           !(spec->cargo && spec->cargo->n_fetch > 0);
}

static bool suits(const struct host *host, const struct task *task) {
    const struct resources *demand = &task->entry.demand;
    return task->brief == host->brief && can_share(task) && demand->cpus == host->demand.cpus &&
           demand->gpus == host->demand.gpus && demand->memory == host->demand.memory;
}

/* ---- Coming and going */

bool host_is_provided(struct task *task) {
    struct brief *brief = task->brief;
    if (brief->failure.code || !can_share(task))
        return freight_is_ready(task);
    if (!task->workspace) {
        task->workspace = brief->next_workspace;
        brief->next_workspace = NULL;
    }
    if (freight_is_ready(task))
        return true;
    brief->next_workspace = task->workspace;
    task->workspace = NULL;
    return false;
}

static void add_path(struct command *command, const char *variable, const char *name,
                     void (*add)(struct buffer *, const char *, const char *)) {
    char *path = must_format("%s/%s", command->directory, name);
    add(&command->environment, variable, path);
    free(path);
}

void host_direct(const struct task *task, struct command *command) {
    const Wire__Hosting *hosting = task->brief->spec->hosting;
    if (!task->record->call)
        return;
    command->arguments.size = 0;
    MUST(buffer_format(&command->arguments, "%s/%s%c", command->directory, hosting->program, '\0'));
    environment_set(&command->environment, DESK_VARIABLE, DESK_VERSION);
    if (hosting->libraries)
        add_path(command, "LD_LIBRARY_PATH", hosting->libraries, environment_prepend);
    if (hosting->shared)
        add_path(command, DESK_SHARED_VARIABLE, hosting->shared, environment_set);
}

/* The peak at which a host is to stop, or 0. */
static uint64_t memory_limit(const struct task *task) {
    uint64_t limits[] = {task->brief->spec->hosting->max_memory, task->needs.memory};
    return limits[0] && limits[1] ? MIN(limits[0], limits[1]) : MAX(limits[0], limits[1]);
}

void host_new(struct task *task, const struct command *command) {
    struct host *host = NEW(struct host);
    *host = (struct host){.brief = task->brief,
                          .keeper = task->keeper,
                          .demand = task->entry.demand,
                          .gpus = task->entry.gpus,
                          .calls = KEEPER__CALLS__INIT,
                          .stride = 1};
    host->brief->references++;
    host->calls.once = !can_share(task);
    host->calls.memory = memory_limit(task);
    if (!host->calls.once) {
        host->command.directory = command->directory;
        MUST(buffer_append(&host->command.arguments, command->arguments.data,
                           command->arguments.size) &&
             buffer_append(&host->command.environment, command->environment.data,
                           command->environment.size));
        host->workspace = task->workspace;
        task->workspace = NULL;
    }
    list_append(&task->agent->hosts.busy, &host->in_state);
    keeper_set_host(task->keeper, host);
}

void host_bequeath(struct host *host, struct task *task) {
    if (!host->workspace)
        return;
    workspace_free(task->workspace);
    task->workspace = host->workspace;
    host->workspace = NULL;
}

void host_free(struct host *host) {
    if (!host)
        return;
    list_leave(&host->in_state);
    inbox_close(&host->inbox);
    workspace_free(host->workspace);
    command_free(&host->command);
    brief_drop(host->brief);
    buffer_free(&host->batch);
    buffer_free(&host->assignments);
    buffer_free(&host->packed);
    free(host);
}

const struct command *host_rejoin(struct task *task) {
    struct agent *agent = task->agent;
    uint64_t gpus = ledger_choose_gpus(&agent->ledger, &task->entry);
    for (struct list_node *node = agent->hosts.idle.last; node; node = node->previous) {
        struct host *host = LIST_OWNER(node, struct host, in_state);
        if (suits(host, task) && host->gpus == gpus && keeper_rehire(host->keeper, task)) {
            list_append(&agent->hosts.busy, node);
            task->keeper = host->keeper;
            return &host->command;
        }
    }
    return NULL;
}

static void close_host(struct host *host) {
    list_append(&host->brief->agent->hosts.closing, &host->in_state);
    keeper_command_about(host->keeper, 0, &KEEPER_COMMAND(CLOSE_HOST, close_host, KEEPER_NOTHING));
}

bool hosts_make_way(const struct task *task) {
    struct agent *agent = task->agent;
    const struct ledger *ledger = &agent->ledger;
    uint64_t gpus = ledger_choose_gpus(ledger, &task->entry);
    uint64_t wanted = task->entry.demand.memory;
    uint64_t spare = wanted ? ledger->memory - ledger->taken.memory - wanted : UINT64_MAX;
    bool is_clear = true;
    /* The most recently used have the first claim on the memory that is left. */
    const struct list *lists[] = {&agent->hosts.idle, &agent->hosts.closing};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (struct list_node *node = lists[i]->last, *previous; node; node = previous) {
            struct host *host = LIST_OWNER(node, struct host, in_state);
            previous = node->previous;
            if (!task->needs.exclusive && !(host->gpus & gpus) && host->peak_memory <= spare) {
                spare -= host->peak_memory;
                continue;
            }
            is_clear = false;
            if (node->list == &agent->hosts.idle)
                close_host(host);
        }
    }
    return is_clear;
}

void hosts_tend(struct agent *agent) {
    struct hosts *hosts = &agent->hosts;
    LIST_EACH (host, &hosts->idle, struct host, in_state) {
        const Wire__Hosting *hosting = hosting_of(host);
        int64_t life = hosting->has_max_idle ? hosting->max_idle : DEFAULT_MAX_IDLE;
        if (agent->now - host->idle_since >= life || hosts->idle.count > agent->ledger.slots ||
            !host->brief->in_agent.list || agent->ledger.paused)
            close_host(host);
        else
            agent_wake_by(agent, host->idle_since + MIN(life, DAY));
    }
    LIST_EACH (host, &hosts->busy, struct host, in_state)
        inbox_tend(&host->inbox);
}

/* ---- Batches */

static void add_to_batch(struct host *host, struct task *task) {
    const Wire__Call *call = task->record->call;
    struct batched_call batched = {
        task->entry.task, task->entry.attempt, call->function, {call->input.data, call->input.len}};
    MUST(buffer_append(&host->batch, &task, sizeof(struct task *)) &&
         buffer_append(&host->assignments, &task->entry.assignment, sizeof(uint64_t)) &&
         batch_append(&host->packed, &batched));
    task->keeper = host->keeper;
}

/* A call that must not be lost never follows, since it would be lost with the keeper. Nor
 * does one that is profiled, since a profile is of one attempt. */
static size_t batch_limit(const struct host *host) {
    const struct ledger *ledger = &host->brief->agent->ledger;
    uint64_t max_calls = hosting_of(host)->max_calls;
    if (host->calls.once || host->brief->spec->no_requeue || host->brief->spec->profile)
        return 1;
    size_t limit = MIN(host->stride, 1 + ledger->queue.count / ledger->slots);
    return max_calls ? MIN(limit, max_calls - host->served) : limit;
}

/* Nor does one that has been tried before, since it may have little more to lose. */
static bool may_follow(const struct host *host, const struct task *task) {
    return task && suits(host, task) && task->entry.attempt == 1 &&
           host->packed.size + task->record->call->input.len <= BATCH_BYTES;
}

void host_load(struct task *task, Keeper__Start *start) {
    struct host *host = keeper_host(task->keeper);
    const struct list *queue = &task->agent->ledger.queue;
    size_t limit = batch_limit(host);
    host->batch.size = host->assignments.size = host->packed.size = host->sprinted = 0;
    add_to_batch(host, task);
    while (BUFFER_COUNT(&host->batch, struct task *) < limit) {
        struct task *next = LIST_FRONT(queue, struct task, entry.in_queue);
        if (!may_follow(host, next))
            break;
        ledger_follow(&next->entry);
        add_to_batch(host, next);
    }
    host->calls.batch = bytes_in(&host->packed);
    host->calls.assignments = BUFFER_ITEMS(&host->assignments, uint64_t);
    host->calls.n_assignments = BUFFER_COUNT(&host->assignments, uint64_t);
    start->calls = &host->calls;
    if (host->workspace)
        start->private_folder = (char *)workspace_root(host->workspace);
}

static void end_quick_call(struct task *task, const Keeper__Sprint *sprint, const struct slip *slip,
                           struct span result) {
    Wire__Status status = WIRE__STATUS__INIT;
    status.state = WIRE__STATE__SUCCEEDED;
    status.exit_code = 0;
    status.pid = sprint->pid;
    status.has_program = true;
    status.program = sprint->program;
    status.started = slip->started;
    status.ended = slip->ended;
    status.user_time = slip->user_time;
    status.system_time = slip->system_time;
    status.peak_memory = slip->peak_memory;
    outflow_grow(&task->outflows[WIRE__CHANNEL__RESULT], result.size,
                 (ProtobufCBinaryData){result.size, (uint8_t *)result.bytes});
    task_end(task, status);
}

struct task *host_hear_sprint(struct host *host, const Keeper__Sprint *sprint) {
    struct task **batch = BUFFER_ITEMS(&host->batch, struct task *);
    struct task *current = batch[sprint->count];
    if (current != batch[0])
        ledger_pass(&batch[0]->entry, &current->entry);
    for (size_t i = BUFFER_COUNT(&host->batch, struct task *); --i > sprint->count;) {
        batch[i]->keeper = NULL;
        ledger_requeue(&current->agent->ledger, &batch[i]->entry);
    }
    struct span slips = {sprint->slips.data, sprint->slips.len};
    struct span result;
    for (struct slip slip; slip_next(&slips, &slip, &result); host->sprinted++) {
        if (host->sprinted == 0)
            host->sprint_started = slip.started;
        end_quick_call(batch[host->sprinted], sprint, &slip, result);
    }
    host->batch.size = 0;
    return current;
}

struct inbox *host_inbox(struct host *host) {
    return &host->inbox;
}

static bool is_spent(const struct host *host) {
    const Wire__Hosting *hosting = hosting_of(host);
    return (hosting->max_calls && host->served >= hosting->max_calls) ||
           (host->calls.memory && host->peak_memory > host->calls.memory);
}

void host_rest(struct host *host, const Wire__Status *status) {
    size_t count = host->sprinted + 1;
    int64_t time = status->ended - (host->sprinted ? host->sprint_started : status->started);
    host->stride = MIN(count * BATCH_GROWTH, 1 + count * BATCH_TIME / (uint64_t)MAX(time, 1));
    host->served += count;
    host->peak_memory = status->peak_memory;
    host->idle_since = clock_now();
    host->batch.size = 0;
    if (host->packed.capacity > 2 * BATCH_BYTES)
        buffer_free(&host->packed);
    inbox_close(&host->inbox);
    list_append(&host->brief->agent->hosts.idle, &host->in_state);
    if (is_spent(host))
        close_host(host);
}

void host_lose_tasks(struct host *host) {
    inbox_close(&host->inbox);
    for (size_t i = 1; i < BUFFER_COUNT(&host->batch, struct task *); i++)
        task_lose_keeper(BUFFER_ITEMS(&host->batch, struct task *)[i]);
    host->batch.size = 0;
}
