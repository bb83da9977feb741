#include "coordinator/download.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "coordinator/request.h"
#include "coordinator/store/latest.h"

struct download {
    struct stream stream;
    struct session *session;
    struct stream_key key;
    uint32_t task;
    uint32_t attempt;

    uint64_t size;
    bool complete; /* `size` is where this stream ends */
    bool stale;
    bool attempt_found;
    struct list_node in_followers;
};

static struct list *followers(struct server *server, uint64_t job, uint32_t task) {
    return &server->downloads[(job * 31 + task) % SERVER_BUCKETS];
}

static void wake(struct download *download) {
    download->stale = true;
    stream_wake(&download->stream);
    session_wake(download->session);
}

void download_wake_task(struct server *server, uint64_t job, uint32_t task) {
    LIST_EACH (download, followers(server, job, task), struct download, in_followers) {
        if (download->key.job == job && download->task == task)
            wake(download);
    }
}

void download_wake_all(struct server *server) {
    for (size_t bucket = 0; bucket < SERVER_BUCKETS; bucket++)
        LIST_EACH (download, &server->downloads[bucket], struct download, in_followers)
            wake(download);
}

struct search {
    struct download *download;
    bool task_has_rows;
};

/* An attempt that has not taken place by the time its task is decided never will. */
static bool look_at_attempt(void *context, const struct attempt_row *row) {
    struct search *search = context;
    struct download *download = search->download;
    if (row->task != download->task)
        return false;
    search->task_has_rows = true;
    download->complete |= row->final;
    if (row->number == download->attempt && attempt_took_place(row)) {
        download->attempt_found = true;
        download->key.assignment = row->assignment;
        download->complete |= state_has_ended(row->status.state);
    }
    return row->number > download->attempt;
}

static void refresh(struct download *download) {
    struct store *store = download->session->server->store;
    struct search search = {download, false};
    store_each_attempt(store, download->key.job, download->task, look_at_attempt, &search);
    if (!search.task_has_rows)
        download->complete = store_read_latest(store, download->key.job, download->task).is_decided;
    if (download->attempt_found)
        download->size = store_read_stream(store, download->key, NULL);
    download->stale = false;
}

static void download_free(struct download *download) {
    list_leave(&download->in_followers);
    free(download);
}

static ssize_t read_head(struct download *download, uint8_t *bytes, size_t size) {
    struct buffer head = {0};
    store_read_stream(download->session->server->store, download->key, &head);
    uint64_t offset = download->stream.sent;
    size = offset < head.size ? MIN(size, head.size - offset) : 0;
    if (size > 0)
        memcpy(bytes, head.data + offset, size);
    buffer_free(&head);
    return (ssize_t)size;
}

static ssize_t read_file(struct download *download, uint8_t *bytes, size_t size) {
    char path[PATH_MAX];
    return store_stream_path(download->session->server->store, download->key, path, NULL)
               ? store_read_file(path, download->stream.sent - LIMIT_INLINE_OUTPUT, bytes, size)
               : -1;
}

static size_t produce(struct stream *stream, uint8_t *bytes, size_t size, bool *end) {
    struct download *download = CONTAINER_OF(stream, struct download, stream);
    if (download->stale && !download->complete)
        refresh(download);
    uint64_t left = download->size - MIN(stream->sent, download->size);
    size = MIN(size, left);
    if (size == 0) {
        *end = download->complete && left == 0;
        return 0;
    }
    ssize_t count =
        (stream->sent < LIMIT_INLINE_OUTPUT ? read_head : read_file)(download, bytes, size);
    if (count <= 0) {
        struct error error;
        fail(&error, ERROR_SYSTEM, "cannot read the stored %s of task %" PRIu64 ".%" PRIu32 ": %s",
             state_channel_name(download->key.channel), download->key.job, download->task,
             count < 0 ? strerror(errno) : "some of it is missing");
        stream_close(stream, &error);
        download_free(download);
        return 0;
    }
    *end = download->complete && (uint64_t)count == left;
    return (size_t)count;
}

static void closed(struct stream *stream, UNUSED const struct error *reason) {
    download_free(CONTAINER_OF(stream, struct download, stream));
}

static const struct stream_handlers handlers = {.produce = produce, .closed = closed};

static bool find_input(struct download *download, struct error *error) {
    struct session *session = download->session;
    if (download->key.channel != WIRE__CHANNEL__STDIN ||
        !core_has_assigned(session->server->core, session->peer->id, download->key.job))
        return fail(error, ERROR_DENIED, "an agent can read only the input of its own tasks");
    download->size = store_read_stream(session->server->store, download->key, NULL);
    download->complete = true;
    return true;
}

static bool find_output(struct download *download, bool follow, struct error *error) {
    struct server *server = download->session->server;
    if (download->key.channel == WIRE__CHANNEL__STDIN)
        return fail(error, ERROR_INVALID, "stdin is not a task's output");
    if (!request_check_task(server->store, download->key.job, download->task, error))
        return false;
    refresh(download);
    if (!follow && !download->attempt_found && download->attempt > 1)
        return fail(error, ERROR_NOT_FOUND, "task %" PRIu64 ".%" PRIu32 " has had no attempt %u",
                    download->key.job, download->task, download->attempt);
    download->complete |= !follow;
    return download->complete || !server->settings->reader || server_accepts_changes(server, error);
}

bool download_open(struct session *session, const Wire__Open *open, struct error *error) {
    const Wire__Subject *subject = open->subject;
    struct download *download = NEW(struct download);
    *download = (struct download){.session = session,
                                  .key = {.job = subject->job, .channel = subject->channel},
                                  .task = subject->task,
                                  .attempt = MAX(subject->attempt, 1)};
    bool follow = subject->kind == WIRE__SUBJECT__KIND__FOLLOW;
    bool found = session->role == ROLE_AGENT ? find_input(download, error)
                                             : find_output(download, follow, error);
    if (!found || !stream_accept(&download->stream, &handlers, &session->streams, open)) {
        download_free(download);
        return false;
    }
    stream_grant(&download->stream, 0, 0); /* which tells the reader that it is accepted */
    if (!download->complete)
        list_append(followers(session->server, subject->job, subject->task),
                    &download->in_followers);
    return true;
}
