#include "agent/rank.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/brief.h"
#include "agent/start/command.h"
#include "agent/start/environment.h"
#include "agent/task.h"
#include "common/memory.h"
#include "proto/model/codec.h"

static struct gang *gang_new(const Wire__Order *order) {
    struct gang *gang = NEW(struct gang);
    struct buffer packed = {0};
    MUST(codec_pack(order->gang, &packed));
    MUST(gang->layout = codec_unpack(&wire__gang__descriptor, packed.data, packed.size));
    buffer_free(&packed);
    for (size_t i = 0; i < gang->layout->n_blocks; i++) {
        const Wire__Block *block = gang->layout->blocks[i];
        if (order->task - block->first < block->count)
            gang->block = block;
        gang->size += block->count;
    }
    return gang;
}

void rank_admit(struct task *task, const Wire__Order *order) {
    if (!order->gang)
        return;
    const struct task *first = task_find(task->agent, order->assignment);
    task->rank.gang = first && first->rank.gang ? first->rank.gang : gang_new(order);
    task->rank.gang->references++;
    if (!task->rank.gang->block) {
        must_replace(&task->flaw, "its gang has no place for it");
        rank_free(task);
    }
}

bool rank_is_crowded(const struct task *task) {
    const Wire__Block *block = task->rank.gang->block;
    return block->oversubscribed ||
           (uint64_t)block->count * task->needs.cpus > cores_count(&task->agent->cores);
}

bool rank_has_input(const struct task *task) {
    return !task->rank.gang || task->entry.task == 0;
}

void rank_add_threads(const struct task *task, struct buffer *environment) {
    uint32_t threads = task->brief->spec->threads;
    if (threads > 0 && !environment_get(environment, "OMP_NUM_THREADS"))
        MUST(buffer_format(environment, "OMP_NUM_THREADS=%" PRIu32 "%c", threads, '\0'));
}

/* The user may have told either MPI's own launcher not to bind, or want more threads than fit. */
static bool wants_freedom(const struct task *task, const struct buffer *environment) {
    static const char *const policies[] = {"OMPI_MCA_hwloc_base_binding_policy", "HYDRA_BINDING"};
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        if (strcmp(environment_get(environment, policies[i]) ?: "", "none") == 0)
            return true;
    return strtoul(environment_get(environment, "OMP_NUM_THREADS") ?: "", NULL, 10) >
           task->needs.cpus;
}

void rank_brief_keeper(struct task *task, const struct command *command, Keeper__Start *start) {
    struct rank *rank = &task->rank;
    if (!rank->gang)
        return;
    if (!rank_is_crowded(task) && !wants_freedom(task, &command->environment))
        cores_take(&task->agent->cores, task->needs.cpus, &rank->cores);
    start->cores = BUFFER_ITEMS(&rank->cores, uint32_t);
    start->n_cores = BUFFER_COUNT(&rank->cores, uint32_t);
    start->has_accompanied = start->has_clock_stopped = true;
    start->accompanied = rank->gang->size > 1;
    start->clock_stopped = task->entry.clock_stopped;
}

void rank_end(struct task *task) {
    cores_give_back(&task->agent->cores, &task->rank.cores);
}

void rank_free(struct task *task) {
    struct gang *gang = task->rank.gang;
    rank_end(task);
    task->rank.gang = NULL;
    if (gang && --gang->references == 0) {
        codec_free(gang->layout);
        free(gang);
    }
}
