/* Makes a task's command run under the heap checker that its job asks for. The keeper's module of
 * the same name then hears what that finds. */
#pragma once

#include "agent/start/command.h"

bool memcheck_apply(const struct task *task, struct command *command, struct error *error);

/* `start` borrows from the command. */
void memcheck_brief_keeper(const struct task *task, const struct command *command,
                           Keeper__Start *start);
