/* The limits at which a keeper ends an attempt of its own accord. Each of the first four looks at
 * one, and if that has been passed, gives the verdict and has the tree ended. */
#pragma once

#include "agent/keeper/attempt.h"

void limit_output(struct attempt *attempt);
void limit_memory(struct attempt *attempt, int64_t now);

/* While its first process runs, and once that has exited. */
void limit_time(struct attempt *attempt);
void limit_leftovers(struct attempt *attempt);

/* Has its time run out now, for a `reason` other than its own limit. */
void limit_expire(struct attempt *attempt, const char *reason);

/* Another rank has failed, or `has_timed_out`. This one may have been the first to, and is then
 * seen as it was. */
void limit_fold(struct attempt *attempt, bool has_timed_out);

/* Once its log is drained: adds what it came close to, or was forgiven. */
void limit_warn(struct attempt *attempt);
