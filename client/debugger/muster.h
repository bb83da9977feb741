/* Which of a job's tasks are offered to the engine, and when the first of them are all there. */
#pragma once

#include "client/debugger/engine.h"

struct muster {
    struct engine *engine;
    halter_job *job;
    struct idset selected; /* empty for the whole job */
    unsigned states;       /* as in a selection */
    struct idset started;  /* tasks that have a process, selected or not */
    struct idset offered;  /* of those. One that could not join still keeps its slot */
    int64_t last_start;
    bool has_offered;
    bool has_held;
    bool is_open;
};

bool muster_init(struct muster *muster, struct engine *engine, halter_job *job,
                 const halter_selection *selection, struct error *error);

/* Takes the task of each of the job's events, and says whether it has been offered. */
bool muster_take(struct muster *muster, const halter_task *task);

/* Whether there is no more to wait for. That changes with time too, so ask on every turn. */
bool muster_is_complete(const struct muster *muster);

/* Opens the engine. From then on only tasks that start halted join, so that a job is not caught
 * task after task. */
void muster_open(struct muster *muster);

void muster_free(struct muster *muster);
