/* Telling a thread that waits by polling from one that polls while it works.
 *
 * Polls that come at once after each other are one wait. So are those with a pause between them, if
 * the thread slept or was kept from the processor, or if all such pauses together are slight beside
 * the polling. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/probes/trace/hints.h"

/* It starts afresh whenever the thread calls from another site. */
struct spin {
    int64_t resumed;   /* after the last pause in which it may have worked */
    int64_t allowance; /* for more of those */
    int64_t idle;      /* the time less the thread's processor time, at the last long pause; or 0 */
};

/* For the calling thread, whose last poll found nothing and ended `gap` ago. */
APART bool spin_continues(struct spin *spin, int64_t now, int64_t gap);
