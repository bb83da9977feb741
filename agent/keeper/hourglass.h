/* A task's own time, by which its limits are measured. It stands still whenever Halter keeps the
 * task from running. */
#pragma once

#include <stdbool.h>

#include "common/clock.h"

struct hourglass {
    int64_t left;    /* NEVER for no limit; 0 or less once it has run out */
    int64_t read_at; /* the clock_now time at which that was so */
    bool is_running;
};

/* Time past the lease is not counted, because the machine may have been asleep. */
static inline void hourglass_read(struct hourglass *glass, int64_t now, int64_t lease) {
    int64_t until = now < lease ? now : lease;
    if (glass->is_running && glass->left != NEVER && until > glass->read_at)
        glass->left -= until - glass->read_at;
    glass->read_at = now;
}

/* When it will run out, unless it is stopped first. */
static inline int64_t hourglass_deadline(const struct hourglass *glass) {
    return glass->is_running && glass->left < NEVER - glass->read_at ? glass->read_at + glass->left
                                                                     : NEVER;
}
