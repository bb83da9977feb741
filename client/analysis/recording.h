/* Loading Halter's own traces, a task's or a file's bytes at a time, into an analysis.
 *
 * Whatever is cut short, damaged or missing becomes a note there, and the rest is kept. */
#pragma once

#include "client/analysis/analysis.h"
#include "wire.pb-c.h"

struct recording_source {
    uint32_t task;
    const char *path; /* in place of a task: the file, whose addresses are named on this machine */
    bool is_rank; /* its MPI_COMM_WORLD is made of all such sources, and not of its own processes */
    bool is_running;
    int64_t end; /* the last that it is known to have lived, in nanoseconds since the Unix epoch; or
                    0 */

    const void *trace;
    size_t trace_size;
    const void *names;
    size_t names_size;
};

struct recording *recording_new(struct analysis *analysis);

/* The bytes are not needed afterwards. Fails only for a format of a later release. */
bool recording_add(struct recording *recording, const struct recording_source *source,
                   struct error *error);

/* Both free the recording. The first gives the analysis a timeline, if any process was traced. */
bool recording_finish(struct recording *recording, struct error *error);
void recording_free(struct recording *recording);

/* ---- recording_sources.c: all of the above, for every task of a job or every trace in a folder */

bool recording_load_job(struct analysis *analysis, halter_job *job, struct error *error);
bool recording_load_folder(struct analysis *analysis, const char *folder, struct error *error);

/* Gives `take` each task that may have something in a channel, with that as its `trace`. */
typedef bool recording_taker(void *context, const struct recording_source *source,
                             struct error *error);
bool recording_each_task(halter_job *job, Wire__Channel channel, recording_taker *take,
                         void *context, struct error *error);
