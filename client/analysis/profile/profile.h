/* The profiles of a run's tasks, with one tree of calls among them all.
 *
 * Instants are dates in microseconds, by the clock of each task's agent. An amount of time is in
 * microseconds of one thread, so two threads that work for a second have spent two. */
#pragma once

#include "client/analysis/profile/names.h"
#include "common/buffer.h"
#include "common/index.h"

enum profile_kind {
    PROFILE_COMPUTE,
    PROFILE_MPI,
    PROFILE_IO,
    PROFILE_WAITING,
    PROFILE_IDLE, /* a thread that waited and held nothing up. It is no part of any total */
    PROFILE_KINDS,
};

/* "compute", "mpi", "io", "waiting" and "idle". */
extern const char *const profile_kind_names[PROFILE_KINDS];

struct profile_function {
    uint64_t key;
    uint32_t number;
    const char *name;
    const char *file;   /* or NULL */
    const char *module; /* a path; NULL for a root, whose name is its program's */
};

struct profile_line {
    uint64_t key;
    uint32_t number;
    const char *file;
    uint32_t line;
    const struct profile_function *function;
};

/* A stack, as its innermost frame. What goes on within MPI or a runtime is left out, so that the
 * call which the program made is the innermost. */
struct profile_call {
    uint64_t key;
    uint32_t number;                   /* more than its caller's */
    const struct profile_call *caller; /* NULL for a root */
    const struct profile_function *function;
    const struct profile_line *line; /* NULL unless it is in the program's own source */
};

struct profile_tally {
    uint32_t call; /* its number */
    enum profile_kind kind;
    int64_t time;
};

/* A stretch of one task's run. It is taken to be the same throughout. */
struct profile_slice {
    int64_t start;
    int64_t end;
    int64_t cpu_time;
    uint64_t memory; /* resident, at its end */
    uint64_t read;   /* bytes */
    uint64_t written;
    size_t first_tally;
    size_t tally_count;
};

struct profile_track {
    uint32_t task;
    uint64_t samples;
    struct buffer slices;  /* struct profile_slice, in order */
    struct buffer tallies; /* struct profile_tally */
};

/* Set `names`, which must outlive it, and zero the rest. */
struct profile {
    struct names *names;
    struct buffer tracks; /* struct profile_track */
    int64_t start;        /* of the earliest slice; both are 0 if there is none */
    int64_t end;
    struct buffer notes; /* const char *: sentences about what is missing */

    /* Pointers, by number. */
    struct buffer functions;
    struct buffer lines;
    struct buffer calls;
    struct index functions_by_key;
    struct index lines_by_key;
    struct index calls_by_key;
};

/* Adds a task's PROFILE stream, or any prefix of one, once its names have been read. */
bool profile_read(struct profile *profile, uint32_t task, const void *bytes, size_t size,
                  struct error *error);

void profile_free(struct profile *profile);

static inline bool profile_is_empty(const struct profile *profile) {
    return profile->tracks.size == 0;
}

/* The stretch of a profile that a question is about. */
struct profile_scope {
    int64_t from;
    int64_t to;
};

#define PROFILE_WHOLE ((struct profile_scope){INT64_MIN, INT64_MAX})

/* How much of the slice lies within it, from 0 to 1. */
double profile_scope_share(struct profile_scope scope, const struct profile_slice *slice);
