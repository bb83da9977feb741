/* What one task runs, and with which environment: its job's spec, with its record laid over it. */
#pragma once

#include "agent/task.h"

struct command {
    struct buffer arguments;   /* argz, with "{}" expanded */
    struct buffer environment; /* argz */
    char *directory;           /* borrowed from the task */
};

/* Fails if the arguments outgrow their limits. Free the command either way. */
bool command_compose(struct command *command, const struct task *task, struct error *error);

void command_free(struct command *command);
