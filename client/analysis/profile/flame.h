/* A profile's stacks merged by function, as a flame graph draws them. */
#pragma once

#include <stdio.h>

#include "client/analysis/profile/profile.h"

struct flame {
    const struct profile_function *function;
    uint32_t depth; /* 0 for a program */
    double seconds;
    double self;
    double kinds[PROFILE_KINDS]; /* `seconds` by kind, and the idle time besides */
};

/* Appends a struct flame for each box, depth first, with siblings in order of name. It leaves out
 * those under `least_share` of the whole, whose seconds it returns. */
double flame_build(const struct profile *profile, struct profile_scope scope, double least_share,
                   struct buffer *flames);

/* A line of "outer;inner MICROSECONDS" for each stack, as flamegraph.pl and speedscope read. */
void flame_write_folded(const struct profile *profile, FILE *out);
