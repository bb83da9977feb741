/* The agent's part in a group debugger. It runs a marshal for each client, passes their talk back
 * and forth unread, and lends the marshal's gdbs the tasks that they claim. */
#pragma once

#include "agent/caller.h"

caller_handler group_accept;

/* Call it on each turn. */
void groups_tend(struct agent *agent);
