/* A Start that came while the keeper had a task. It begins as soon as that one has been reported,
 * so a slot of quick tasks never stands empty for a round trip to the agent.
 *
 * It waits only for as long as the task ahead proves quick. At that one's tick, or at any command
 * that names the successor, it is given back by a News with the state WAITING. So the agent knows
 * that it has started if the last News of the task ahead comes first, unless the keeper retires. */
#pragma once

#include "agent/keeper/attempt.h"

/* Zeroed, there is none. */
struct successor {
    Keeper__Command *start;
};

/* True if the command was for a successor, and has been taken. */
bool successor_obey(struct successor *successor, const struct attempt *attempt,
                    Keeper__Command *command, struct buffer *outgoing);

void successor_give_back(struct successor *successor, struct buffer *outgoing);

/* The caller owns the Start. NULL if there is none. */
Keeper__Command *successor_take(struct successor *successor);
