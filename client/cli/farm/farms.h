/* The user's farms, by name. */
#pragma once

#include "client/cli/command.h"

/* Turns --farm into the folder that it names. */
bool farms_choose(struct invocation *invocation);

/* Visits the name of each. */
void farms_each_name(void (*visit)(const char *name, void *data), void *data);

/* What --farm must be to reach the invocation's farm from another machine, or NULL if it is not
 * reached that way. */
const char *farms_name(const struct invocation *invocation);
