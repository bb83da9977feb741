/* Where the library's own types become those of halter.h. */
#pragma once

#include <halter.h>

#include "common/error.h"

/* Copies a failure to the caller's halter_error, which may be NULL, and returns its code. */
int boundary_code(halter_error *error, const struct error *failure);

/* Likewise, for a function that returns a pointer. */
void *boundary_null(halter_error *error, const struct error *failure);

/* The other way, for a caller of halter.h within Halter. Returns false. */
bool boundary_relay(struct error *error, const halter_error *failure);

static inline double boundary_seconds(int64_t microseconds) {
    return (double)microseconds / 1e6;
}

/* Milliseconds that are not negative, as microseconds. Anything over a century becomes one. */
int64_t boundary_duration(int64_t milliseconds);
