/* What follows once all of a member's threads have stopped: finding where it is and why, and making
 * news of that. One that is on its way to main is sent on instead, until it is there. */
#pragma once

#include "agent/marshal/member.h"

void settling_begin(struct member *member);
