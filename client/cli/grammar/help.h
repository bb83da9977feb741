/* Help, and what is said to a line that does not fit the grammar. Both are written from that. */
#pragma once

#include "client/cli/grammar/grammar.h"

/* The overview, if `command` is NULL. */
void help_print(const struct command *command);

int command_help(const struct invocation *invocation);

/* These tell the user, and return false. `second` may be NULL, and so may an option's command. */
bool help_misused(const struct command *command, const char *problem);
bool help_unknown_command(const char *first, const char *second);
bool help_unknown_option(const struct command *command, const char *name);
