/* What each of the agent's commands does to an attempt. keeper.proto says what they mean. */
#pragma once

#include "agent/keeper/attempt.h"

/* Takes ownership of the command. */
void command_obey(struct attempt *attempt, Keeper__Command *command);
