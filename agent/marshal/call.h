/* gdb stops waiting for a function that the user has called as soon as any of its tasks stops. The
 * thread runs on, and gdb puts it back where it was when the function returns. */
#pragma once

#include "agent/marshal/member.h"

/* Whether the error means that the thread has been left running in a function.
 * If so, the member runs until that has returned. */
bool call_follow(struct member *member, unsigned thread, const char *error);

/* gdb does not say which thread has returned from such a call. */
void call_hear_nameless_stop(struct member *member);
