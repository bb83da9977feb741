/* What a profile's tasks were using and doing, over time. */
#pragma once

#include "client/analysis/profile/profile.h"

/* The first few are the numbers of threads that were at each profile_kind. */
enum metric {
    METRIC_COMPUTE = PROFILE_COMPUTE,
    METRIC_MPI = PROFILE_MPI,
    METRIC_IO = PROFILE_IO,
    METRIC_WAITING = PROFILE_WAITING,
    METRIC_CPU,     /* cores */
    METRIC_MEMORY,  /* resident bytes */
    METRIC_READ,    /* bytes a second */
    METRIC_WRITTEN, /* likewise */
    METRICS,
};

/* "compute", "mpi", "io", "waiting", "cpu", "memory", "read" and "written". */
extern const char *const metric_names[METRICS];

/* Each task's mean over a stretch of time, across the tasks that were running in it. */
struct metrics_bin {
    uint32_t tasks; /* if 0, so is all the rest */
    struct {
        double least;
        double mean;
        double most;
    } values[METRICS];
};

/* Cuts the scope's time, which must be finite, into `count` equal bins. */
void metrics_over_time(const struct profile *profile, struct profile_scope scope,
                       struct metrics_bin *bins, size_t count);

struct metrics_totals {
    uint64_t samples;
    double cpu_seconds;
    uint64_t read;
    uint64_t written;
    uint64_t peak_memory; /* of any one task */
};

struct metrics_totals metrics_add_up(const struct profile *profile);
