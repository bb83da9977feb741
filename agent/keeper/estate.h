/* The files of a keeper's tasks that the agent would remove, and that fall to the keeper if the
 * agent dies. */
#pragma once

#include "agent/keeper/attempt.h"

/* Zeroed, it is empty. */
struct estate {
    char *private_folder; /* the latest that a task has had, or NULL */
    char *gang_folder;    /* the current task's, or NULL */
};

void estate_note(struct estate *estate, const Keeper__Start *start);

/* Removes what is left of an attempt that has ended with no agent to hear of it. */
void estate_settle(const struct estate *estate, const struct attempt *attempt);

/* If the agent is dead, this also removes its cache and its other private folders. */
void estate_free(struct estate *estate, bool agent_is_dead);
