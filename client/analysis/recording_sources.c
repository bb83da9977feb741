/* Where traces come from: the tasks of a job, or the files of a folder. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/mapping.h"
#include "client/analysis/recording.h"
#include "client/lib/job.h"
#include "client/lib/stream.h"
#include "client/lib/task.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/trace.h"

/* How far behind a running task its stored trace may be. */
#define LAG (2 * SECOND)

/* ---- A job */

static bool read_task(halter_task *task, Wire__Channel channel, recording_taker *take,
                      void *context, struct error *error) {
    bool is_running = halter_task_end_time(task) == 0 && !task->final;
    struct recording_source source = {
        .task = halter_task_id(task),
        .is_running = is_running,
        .end =
            is_running ? (clock_wall() - LAG) * 1000 : (int64_t)(halter_task_end_time(task) * 1e9),
    };
    struct buffer names = {0};
    struct buffer bytes = {0};
    /* An address is named after it is recorded, so this order misses the fewest. */
    bool done = stream_fetch(task, (halter_channel)channel, &bytes, error) &&
                stream_fetch(task, (halter_channel)WIRE__CHANNEL__NAMES, &names, error);
    source.trace = bytes.data;
    source.trace_size = bytes.size;
    source.names = names.data;
    source.names_size = names.size;
    done = done && take(context, &source, error);
    buffer_free(&bytes);
    buffer_free(&names);
    return done;
}

bool recording_each_task(halter_job *job, Wire__Channel channel, recording_taker *take,
                         void *context, struct error *error) {
    halter_error failure;
    halter_listing *tasks = halter_list_tasks(job, NULL, &failure);
    int code = tasks ? HALTER_OK : failure.code;
    halter_task *task;
    bool done = true;
    while (done && tasks &&
           (code = halter_listing_next_task(tasks, &task, &failure)) == HALTER_OK) {
        if (task->outputs[channel].size > 0 || (task->number > 0 && !task->final))
            done = read_task(task, channel, take, context, error);
    }
    halter_listing_free(tasks);
    return code < 0 ? fail(error, (enum error_code)code, "%s", failure.message) : done;
}

static bool add_task(void *recording, const struct recording_source *source, struct error *error) {
    return recording_add(recording, source, error);
}

static bool add_rank(void *recording, const struct recording_source *source, struct error *error) {
    struct recording_source rank = *source;
    rank.is_rank = true;
    return recording_add(recording, &rank, error);
}

bool recording_load_job(struct analysis *analysis, halter_job *job, struct error *error) {
    if (!analysis->is_traced)
        return true;
    struct recording *recording = recording_new(analysis);
    if (!recording_each_task(job, WIRE__CHANNEL__MPI_TRACE, analysis->is_gang ? add_rank : add_task,
                             recording, error)) {
        recording_free(recording);
        return false;
    }
    if (!recording_finish(recording, error))
        return false;
    if (!analysis->timeline)
        analysis_note(analysis,
                      "The job has --trace, but no MPI call %s. A program is traced once it calls "
                      "MPI_Init in a shared OpenMPI or MPICH: an MPI that is linked statically "
                      "cannot be seen. For any other cause, see the task's stderr.",
                      analysis->is_running ? "has been recorded yet" : "was recorded");
    return true;
}

/* ---- A folder */

/* A hidden file is some other program's note about a trace, as macOS leaves in an archive. */
static int is_trace(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return *entry->d_name != '.' && suffix && strcmp(suffix, TRACE_SUFFIX) == 0;
}

static bool add_file(struct recording *recording, struct analysis *analysis, const char *folder,
                     const char *name, struct error *error) {
    char path[PATH_MAX];
    struct mapping mapping;
    struct error failure;
    if (!file_join(path, folder, name, &failure) || !mapping_open(&mapping, path, &failure)) {
        analysis_note(analysis, "%s. It is left out.", failure.message);
        return true;
    }
    struct recording_source source = {
        .path = name, .is_rank = true, .trace = mapping.bytes, .trace_size = mapping.size};
    bool done = recording_add(recording, &source, error);
    mapping_close(&mapping);
    return done;
}

bool recording_load_folder(struct analysis *analysis, const char *folder, struct error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_trace, versionsort);
    if (count < 0)
        return fail_errno(error, "cannot read %s", folder);
    struct recording *recording = recording_new(analysis);
    bool done = count > 0 || fail(error, ERROR_NOT_FOUND,
                                  "%s holds no traces: their names end with " TRACE_SUFFIX, folder);
    for (int i = 0; i < count; i++) {
        done = done && add_file(recording, analysis, folder, entries[i]->d_name, error);
        free(entries[i]);
    }
    free((void *)entries);
    if (!done)
        recording_free(recording);
    return done && recording_finish(recording, error);
}
