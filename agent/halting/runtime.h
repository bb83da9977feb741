/* Which debugger a task is for, and readying its language's runtime for that.
 *
 * A Java or Python task halts at its exec like any other, and gdb can take it there. Its runtime is
 * only told where to look for a debugger of its own, in case one comes first: see bridge/bridge.h.
 */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "wire.pb-c.h"

struct command;
struct task;

/* Zeroed, it is ready. */
struct runtime {
    Wire__Debugger debugger; /* BY_COMMAND until it has been chosen */
    struct inquiry *inquiry;
    char *refusal;
};

/* False while the choice is being made, which takes a process. */
bool runtime_is_chosen(struct task *task, const struct command *command);

bool runtime_apply(const struct task *task, struct command *command, struct error *error);

/* The one to offer the task to, if it is stopped now. */
Wire__Debugger runtime_debugger(const struct task *task);

void runtime_free(struct runtime *runtime);
