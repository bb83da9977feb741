#include "client/pending/pending.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/boundary.h"
#include "client/lib/job.h"
#include "client/lib/launch.h"
#include "client/lib/request.h"
#include "client/lib/stream.h"
#include "client/pending/dossier.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/codec.h"

#define SLICE_MILLISECONDS 20
#define LONGEST_SILENCE (15 * SECOND)

/* A running task's stored trace is usually no further behind than the first, and surely than the
 * second. */
#define USUAL_LAG (400 * MILLISECOND)
#define WORST_LAG (2 * SECOND)

struct source {
    struct dossier dossier;
    uint32_t attempt;
};

struct pending {
    halter_job *job;
    struct error failure;
    bool is_traced;
    bool is_done;

    struct buffer sources; /* struct source: those that are left */
    halter_stream *stream;
    bool is_on_names;
    int64_t not_before;
    int64_t last_heard;
    int file;
    uint64_t file_size;

    pid_t helper;
    int answers;
    struct buffer bytes; /* of a stream, and at last of the answer */
};

/* A debugger may have stopped it only a moment ago. */
static void add_source(struct pending *pending, const halter_task *task, bool is_rank) {
    double end = halter_task_end_time(task);
    struct source source = {{halter_task_id(task), is_rank, .is_running = end == 0},
                            halter_task_attempts(task)};
    source.dossier.end = end == 0 ? (clock_wall() - WORST_LAG) * 1000 : (int64_t)(end * 1e9);
    MUST(source.attempt == 0 || buffer_append(&pending->sources, &source, sizeof source));
    if (halter_task_debug_attached(task))
        pending->not_before = clock_now() + USUAL_LAG;
}

/* A gang's ranks all count, since one may be waiting for another that has ended. */
static bool list_sources(struct pending *pending, bool is_gang, struct error *error) {
    halter_list_options options = {.selection.states = is_gang ? 0 : (1U << HALTER_SUCCEEDED) - 2};
    halter_error failure;
    halter_listing *listing = halter_list_tasks(pending->job, &options, &failure);
    int code = listing ? HALTER_OK : failure.code;
    for (halter_task *task;
         code == HALTER_OK && (code = halter_listing_next_task(listing, &task, &failure)) == 0;) {
        add_source(pending, task, is_gang);
    }
    halter_listing_free(listing);
    return code == HALTER_END || boundary_relay(error, &failure);
}

static bool begin(struct pending *pending, struct error *error) {
    halter_job *job = pending->job;
    Wire__Spec *spec = request_spec(job->client, job->id, NEED_HISTORY, error);
    if (!spec)
        return false;
    bool is_gang = spec->ranks > 0;
    pending->is_traced = spec->trace;
    pending->is_done = !spec->trace;
    codec_free(spec);
    return pending->is_done || (list_sources(pending, is_gang, error) &&
                                ((pending->file = memfd_create("traces", MFD_CLOEXEC)) >= 0 ||
                                 fail_errno(error, "cannot hold the job's traces")));
}

struct pending *pending_start(halter_job *job) {
    struct pending *pending = NEW(struct pending);
    *pending = (struct pending){job, .file = -1, .answers = -1};
    pending->is_done |= !begin(pending, &pending->failure);
    pending->last_heard = clock_now();
    return pending;
}

static bool store(struct pending *pending, const void *bytes, size_t size, uint64_t offset,
                  struct error *error) {
    return file_write_at(pending->file, bytes, size, pending->file_size + offset) ||
           fail_errno(error, "cannot hold the job's traces");
}

/* Names are read after the trace that needs them. */
static bool copy_some(struct pending *pending, struct error *error) {
    struct source *source = BUFFER_ITEMS(&pending->sources, struct source);
    struct dossier *dossier = &source->dossier;
    Wire__Channel channel = pending->is_on_names ? WIRE__CHANNEL__NAMES : WIRE__CHANNEL__MPI_TRACE;
    halter_read_options options = {.channel = (halter_channel)channel, .attempt = source->attempt};
    if (!pending->stream &&
        !(pending->stream = stream_of_attempt(pending->job, dossier->task, &options, error)))
        return false;
    pending->bytes.size = 0;
    int64_t size =
        stream_read_more(pending->stream, &pending->bytes, patience_for(SLICE_MILLISECONDS), error);
    if (size < 0)
        return error->code == ERROR_TIMEOUT && clock_now() < pending->last_heard + LONGEST_SILENCE;
    pending->last_heard = clock_now();

    uint64_t end = sizeof *dossier + dossier->trace_size + dossier->names_size;
    *(pending->is_on_names ? &dossier->names_size : &dossier->trace_size) += (uint64_t)size;
    if (size > 0)
        return store(pending, pending->bytes.data, (size_t)size, end, error);
    halter_stream_close(pending->stream);
    pending->stream = NULL;
    pending->is_on_names = !pending->is_on_names;
    if (pending->is_on_names)
        return true;
    bool stored = store(pending, dossier, sizeof *dossier, 0, error);
    pending->file_size += end;
    buffer_consume(&pending->sources, sizeof *source);
    return stored;
}

static bool start_helper(struct pending *pending, struct error *error) {
    char path[PATH_MAX];
    int ends[2];
    if (!launch_locate(path, "halter-pending", error))
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot run %s", path);
    pending->helper = process_spawn((const char *[]){path, NULL},
                                    (int[]){pending->file, ends[1], ends[1]}, 3, error);
    pending->answers = ends[0];
    pending->bytes.size = 0;
    close(ends[1]);
    file_close(&pending->file);
    return pending->helper > 0;
}

static void listen_to_helper(struct pending *pending) {
    if (poll(&(struct pollfd){pending->answers, POLLIN, 0}, 1, SLICE_MILLISECONDS) <= 0)
        return;
    uint8_t *room = buffer_reserve(&pending->bytes, 64 * KIB);
    MUST(room);
    ssize_t size = read(pending->answers, room, 64 * KIB);
    pending->bytes.size += (size_t)MAX(size, 0);
    pending->is_done = size == 0;
}

bool pending_pump(struct pending *pending) {
    struct error error = {0};
    if (pending->is_done)
        return true;
    if (pending->helper > 0) {
        listen_to_helper(pending);
    } else if (clock_now() < pending->not_before) {
        poll(NULL, 0, SLICE_MILLISECONDS);
    } else if (!(pending->sources.size > 0 ? copy_some : start_helper)(pending, &error)) {
        pending->failure = error;
        pending->is_done = true;
    }
    return pending->is_done;
}

void pending_cancel(struct pending *pending) {
    if (!pending)
        return;
    if (pending->helper > 0) {
        kill(pending->helper, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(pending->helper, NULL, 0));
    }
    halter_stream_close(pending->stream);
    file_close(&pending->file);
    file_close(&pending->answers);
    buffer_free(&pending->sources);
    buffer_free(&pending->bytes);
    free(pending);
}

static json_t *read_answer(const struct pending *pending, const struct idset *ids,
                           struct error *error) {
    const char *text = (const char *)pending->bytes.data ?: "";
    json_t *answer = json_loadb(text, pending->bytes.size, 0, NULL);
    json_t *ranks = json_object_get(answer, "ranks");
    if (!json_is_array(ranks)) {
        json_decref(answer);
        fail(error, ERROR_SYSTEM, "halter-pending failed%s%.*s", pending->bytes.size ? ": " : "",
             (int)MIN(pending->bytes.size, 300), text);
        return NULL;
    }
    for (size_t i = json_array_size(ranks); ids && i-- > 0;) {
        json_int_t task = json_integer_value(json_object_get(json_array_get(ranks, i), "task"));
        if (!idset_contains(ids, (uint32_t)task))
            json_array_remove(ranks, i);
    }
    return answer;
}

json_t *pending_take(struct pending *pending, const struct idset *ids, struct error *error) {
    json_t *answer = NULL;
    if (pending->failure.code)
        fail(error, pending->failure.code, "cannot tell what messages are pending: %s",
             pending->failure.message);
    else
        answer = pending->is_traced ? read_answer(pending, ids, error) : json_null();
    pending_cancel(pending);
    return answer;
}
