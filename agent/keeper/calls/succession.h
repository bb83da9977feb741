/* How one call's attempt gives way to the next, in a tree that outlives them: see host.h. */
#pragma once

#include "agent/keeper/attempt.h"

/* Takes ownership of a Start, whose attempt has the tree of the last. */
void succession_begin(struct attempt *attempt, Keeper__Command *command);

/* The attempt turns out to be this assignment's, and to have begun at this date. Nothing has been
 * captured. */
void succession_pass(struct attempt *attempt, uint64_t assignment, int64_t started);

/* Its end has been reported, and its tree is no task's until succession_begin. */
void succession_rest(struct attempt *attempt);
