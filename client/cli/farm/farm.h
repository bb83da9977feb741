/* Starting, stopping and looking after the farm as a whole. */
#pragma once

#include "client/cli/command.h"

/* Tells the user if the farm is stopped or its work is paused, and returns whether it did. */
bool farm_mention_condition(const struct invocation *invocation, halter_client *client);

/* Refuses --access and --connect, for a command that serves a folder on this machine. */
bool farm_check_local(const struct invocation *invocation);
