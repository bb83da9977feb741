/* Exit statuses that have a meaning of their own: to shells, to timeout(1), and so to Halter. */
#pragma once

enum {
    STATUS_TIME_LIMIT = 124,
    STATUS_ERROR = 125, /* Halter's own, bad usage included */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127, /* a program, or a library that it needs */
    STATUS_SIGNAL = 128,    /* plus its number */
    STATUS_CANCELLED = 130,
};
