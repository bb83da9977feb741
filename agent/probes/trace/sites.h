/* The places that MPI is called from. Each is defined in the journal when it is first met. */
#pragma once

#include "agent/probes/trace/wrapper.h"
#include "proto/model/trace_layout.h"

struct site {
    uint64_t key;
    struct function *function;
    uint32_t number;
    bool is_in_binding; /* for Fortran or C++, so that the real site is further up the stack */
    bool has_missed;    /* it polls: a call from it has found nothing */
    struct trace_total_row *total;
};

/* The site of the call to the wrapper that has this frame. NULL only if tracing has to stop. */
APART struct site *sites_look_up(struct function *function, void *const *frame);

/* The same, and quicker. */
static inline struct site *sites_find(struct function *function, void *const *frame) {
    return function->recent_return == frame[1] ? function->recent : sites_look_up(function, frame);
}

APART void sites_add_to_total(struct site *site, int64_t count, int64_t time, int64_t bytes);
