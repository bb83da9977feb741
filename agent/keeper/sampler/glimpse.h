/* Finding what one thread is doing, without its being able to tell.
 *
 * One that is blocked is never stopped: /proc says where it is, and its stack is read as it sleeps.
 *
 * One that is running, and is its process's only one, is stopped for as long as unwinding takes. It
 * may then turn out to have been inside a system call, and the watch repairs that as it does after
 * any stop. Where there are others, a stop could divert a signal to one whose call cannot be
 * repaired. So a snapshot is taken, though it comes a little late: see shutter.h. Each way stands
 * in for the other where that is forbidden. */
#pragma once

#include "agent/keeper/sampler/census.h"
#include "agent/keeper/watch/watch.h"

/* Brings the strand up to date, or else leaves it awaited or its shutter pressed. Returns why it
 * has no stack, as a clause, if that is a lasting reason. */
const char *glimpse_take(struct census *census, struct strand *strand, struct watch *watch);

/* Brings it up to date if its snapshot has come. Returns the number of ticks that took, or 0. */
uint64_t glimpse_collect(struct strand *strand);

/* At an awaited strand's next stop of any kind, before the watch deals with that. */
void glimpse_at_stop(struct census *census, struct strand *strand);
