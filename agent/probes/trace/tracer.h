/* The tracer, which stands between a program and its MPI. docs/tracing.md says what it records.
 *
 * A wrapper hands its arguments to tracer_call. That records the call's start, calls MPI, and
 * records the end. It holds the lock for both records, but not in between. */
#pragma once

#include <stddef.h>

#include "agent/probes/trace/hints.h"

/* One line on stderr. */
RARE void tracer_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The program runs on, and its trace ends here. */
RARE void tracer_give_up(const char *why);

/* Zeroed memory, or NULL once it has given up. */
RARE void *tracer_allocate(size_t count, size_t size);
