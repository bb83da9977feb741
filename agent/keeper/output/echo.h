/* The copy of a rank's stdout or stderr that goes on to its launcher.
 *
 * That copy is the one that counts. A slow launcher slows the rank, as it would without Halter, but
 * the farm cannot stop it: the stored copy ends where the spool has long had no room, or at its
 * limit. */
#pragma once

#include "common/buffer.h"

struct echo {
    int descriptor; /* -1 for any other task. It is shared with others, and so is left blocking */
    size_t passed;  /* bytes at the front of the backlog, which have only to be stored */
    bool is_broken; /* nobody reads it any more */
    bool is_cut;    /* nothing more is stored */
    int64_t stuck_since; /* or 0 */
};

#define ECHO_NONE ((struct echo){.descriptor = -1})

/* Passes on what it can without waiting. */
void echo_pass(struct echo *echo, const struct buffer *backlog);

/* Call it when `stored` of the bytes that were passed have left the backlog. It drops the others
 * once it is time to give up on them. */
void echo_settle(struct echo *echo, struct buffer *backlog, size_t stored, bool is_at_limit);

static inline bool echo_is_behind(const struct echo *echo, const struct buffer *backlog) {
    return echo->descriptor >= 0 && echo->passed < backlog->size;
}
