#include "agent/tracing/tracing.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "agent/brief.h"
#include "agent/probes/trace/folder.h"
#include "agent/start/command.h"
#include "agent/start/environment.h"
#include "agent/start/probe.h"
#include "agent/task.h"
#include "agent/tracing/tap.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"

#define PERIOD (100 * MILLISECOND)

struct tracing {
    struct list_node in_agent;
    struct task *task;
    char *folder;
    struct list taps;
    uint32_t processes;
    struct reel reel;
    bool is_behind; /* the last look left something for the next */
    bool is_complete;
};

static struct outflow *outflow_of(const struct tracing *tracing) {
    return &tracing->task->outflows[WIRE__CHANNEL__MPI_TRACE];
}

static struct tracing *tracing_new(struct task *task) {
    struct tracing *tracing = NEW(struct tracing);
    tracing->task = task;
    tracing->folder = scratch_path(&task->agent->scratch, task->entry.assignment, "traces");
    tracing->reel.outflow = outflow_of(tracing);
    list_append(&task->agent->tracings.all, &tracing->in_agent);
    return tracing;
}

bool tracing_apply(struct task *task, struct command *command, struct error *error) {
    if (!task->brief->spec->trace)
        return true;
    if (!probe_preload(&command->environment, "trace", error))
        return fail(error, error->code,
                    "this Halter cannot trace: build it with libopenmpi-dev or libmpich-dev");
    if (!task->tracing)
        task->tracing = tracing_new(task);
    environment_set(&command->environment, FOLDER_SPOOL_VARIABLE, task->tracing->folder);
    return file_make_folder(task->tracing->folder, error);
}

static int is_trace(const struct dirent *entry) {
    return fnmatch("*" TRACE_SUFFIX, entry->d_name, 0) == 0;
}

static bool is_tapped(const struct tracing *tracing, const char *name) {
    LIST_EACH (tap, &tracing->taps, struct tap, in_tracing)
        if (strcmp(basename(tap->path), name) == 0)
            return true;
    return false;
}

static void tap_new_files(struct tracing *tracing) {
    struct dirent **entries = NULL;
    int count = scandir(tracing->folder, &entries, is_trace, alphasort);
    for (int i = 0; i < count; i++) {
        if (!is_tapped(tracing, entries[i]->d_name)) {
            struct tap *tap = tap_new(tracing->folder, entries[i]->d_name, tracing->processes++);
            list_append(&tracing->taps, &tap->in_tracing);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

static void look(struct tracing *tracing) {
    bool has_ended = tracing->task->entry.stage == ENTRY_ENDED;
    uint64_t stored = outflow_of(tracing)->stored;
    reel_drop(&tracing->reel, stored);
    tap_new_files(tracing);
    tracing->is_behind = false;
    LIST_EACH (tap, &tracing->taps, struct tap, in_tracing) {
        if (!tap->is_dry)
            tracing->is_behind |= !tap_draw(tap, tracing->task, &tracing->reel, has_ended);
        else if (tap->end <= stored)
            tap_remove(tap);
    }
    tracing->is_complete = has_ended && !tracing->is_behind;
}

void tracings_tend(struct agent *agent) {
    struct tracings *tracings = &agent->tracings;
    if (tracings->all.count == 0)
        return;
    skew_tend(&tracings->skew, agent);
    bool is_due = agent->now >= tracings->next_look;
    if (is_due)
        tracings->next_look = agent->now + PERIOD;
    agent_wake_by(agent, tracings->next_look);
    LIST_EACH (tracing, &tracings->all, struct tracing, in_agent) {
        if (tracing->is_complete || !(is_due || tracing->is_behind))
            continue;
        look(tracing);
        if (tracing->is_behind)
            agent_wake_by(agent, agent->now);
        task_advance(tracing->task);
    }
}

bool tracing_is_complete(struct task *task) {
    struct tracing *tracing = task->tracing;
    if (!tracing)
        return true;
    if (task->entry.stage == ENTRY_ENDED && !tracing->is_complete && !tracing->is_behind) {
        look(tracing);
        agent_wake_by(task->agent, task->agent->now);
    }
    return tracing->is_complete;
}

ssize_t tracing_read(const struct task *task, uint64_t offset, uint8_t *bytes, size_t size) {
    return reel_read(&task->tracing->reel, offset, bytes, size);
}

void tracing_free(struct task *task) {
    struct tracing *tracing = task->tracing;
    if (!tracing)
        return;
    reel_drop(&tracing->reel, UINT64_MAX);
    LIST_EACH (tap, &tracing->taps, struct tap, in_tracing)
        tap_remove(tap);
    file_remove_tree(tracing->folder);
    list_leave(&tracing->in_agent);
    free(tracing->folder);
    free(tracing);
}
