/* Reads a command line as the grammar describes it. */
#pragma once

#include "client/cli/command.h"
#include "common/error.h"

/* Fills a zeroed invocation from the words after the program's name, which end with NULL and must
 * outlive it. Tells the user of a mistake. The command is NULL if none was named. */
bool invocation_parse(struct invocation *invocation, const char *const *words);

/* Adds those in "failed,held" to a selection's states. */
bool invocation_parse_states(const char *text, unsigned *states, struct error *error);

/* Also after a failure. */
void invocation_free(struct invocation *invocation);
