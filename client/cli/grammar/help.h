/* Help, written from the grammar, and guesses at what a mistyped word was meant to be. */
#pragma once

#include "client/cli/grammar/grammar.h"

/* The overview, if `command` is NULL. */
void help_print(const struct command *command);

int command_help(const struct invocation *invocation);

/* These tell the user, and return false. `second` and `command` may be NULL. */
bool help_unknown_command(const char *first, const char *second);
bool help_unknown_option(const struct command *command, const char *name);
