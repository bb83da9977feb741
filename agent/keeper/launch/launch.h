/* From a Start to a task's first process, or to a message that says why there is none. */
#pragma once

#include <sys/types.h>

#include "agent/keeper/output/capture.h"
#include "agent/keeper/watch/objection.h"
#include "common/error.h"
#include "keeper.pb-c.h"

struct launch {
    pid_t pid;
    bool traced;      /* and stopped after its exec, as it always is if the Start says halted */
    uint64_t program; /* for Status */
    enum objection objection; /* to watching it */
    struct traits traits;
    int64_t started;
};

/* ERROR_NOT_FOUND means that there is no such program. */
bool launch_task(const Keeper__Start *start, struct capture *capture, struct launch *launch,
                 struct error *error);
