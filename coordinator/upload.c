#include "coordinator/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "coordinator/download.h"

/* How far a sender may run ahead of the disk. */
#define UNSYNCED_BYTES (8 * MIB)

/* Every sync is followed by a commit, which stops the loop. So a stream that has proved large waits
 * this long after one sync, or for this much, before the next. */
#define GATHERING_TIME (10 * MILLISECOND)
#define GATHERED_BYTES (UNSYNCED_BYTES / 2)

/* Only so much of a stream's end stays in the page cache, for those who follow it. The rest would
 * push out what the machine's other users have there. */
#define CACHED_BYTES (64 * MIB)

/* Files are kept open between writes, since NFS flushes one as it closes, but only this many. */
enum {
    OPEN_FILES = 64
};

struct upload {
    struct stream stream;
    struct server *server;
    struct stream_key key;
    uint32_t task;

    char *path;
    int file;
    bool is_new; /* its folder may not have it on disk yet */
    bool failed; /* after a failed sync, a later one that succeeds proves nothing */
    uint64_t written;
    uint64_t stored;

    int64_t gathers_until;
    struct list_node in_gathering;
    uv_work_t work;
    bool syncing;
    int sync_file; /* -1 if the worker is to open it */
    uint64_t sync_size;
    int sync_errno;
};

static void acknowledge(struct upload *upload, uint64_t size) {
    upload->stored = size;
    stream_grant(&upload->stream, size, size + UNSYNCED_BYTES);
    download_wake_task(upload->server, upload->key.job, upload->task);
}

static void fail_file(struct upload *upload) {
    struct error cause;
    fail_errno(&cause, "cannot write %s", upload->path);
    store_fail(upload->server->store, &cause);
    upload->failed = true;
}

static void sync_file(uv_work_t *work) {
    struct upload *upload = CONTAINER_OF(work, struct upload, work);
    int file =
        upload->sync_file >= 0 ? upload->sync_file : open(upload->path, O_WRONLY | O_CLOEXEC);
    bool synced = file >= 0 && fdatasync(file) == 0 &&
                  (!upload->is_new || (file_sync_parent(upload->path) &&
                                       file_sync_parent(dirname(strdupa(upload->path)))));
    upload->sync_errno = synced ? 0 : errno;
    if (synced && upload->sync_size > CACHED_BYTES)
        posix_fadvise(file, 0, (off_t)(upload->sync_size - CACHED_BYTES), POSIX_FADV_DONTNEED);
    if (upload->sync_file < 0)
        file_close(&file);
}

static void advance(struct upload *upload);

static void on_synced(uv_work_t *work, UNUSED int status) {
    struct upload *upload = CONTAINER_OF(work, struct upload, work);
    upload->syncing = false;
    upload->is_new = false;
    upload->gathers_until = upload->sync_size > GATHERED_BYTES ? clock_now() + GATHERING_TIME : 0;
    errno = upload->sync_errno;
    if (errno == ENOENT && !upload->stream.multiplexer) {
        upload->failed = true; /* its job has been forgotten meanwhile */
    } else if (errno) {
        fail_file(upload);
    } else if (!upload->failed) {
        store_extend_stream(upload->server->store, upload->key, upload->sync_size);
        acknowledge(upload, upload->sync_size);
    }
    advance(upload);
}

static bool is_gathering(const struct upload *upload) {
    return upload->stream.multiplexer && upload->server->now < upload->gathers_until &&
           upload->written - upload->stored < GATHERED_BYTES;
}

/* What has arrived is stored even if the stream has closed: a lost attempt keeps it. */
static void advance(struct upload *upload) {
    if (upload->syncing)
        return;
    if (is_gathering(upload)) {
        list_join(&upload->server->gathering, &upload->in_gathering);
        server_wake_by(upload->server, upload->gathers_until);
        return;
    }
    list_leave(&upload->in_gathering);
    if (upload->written > upload->stored && !upload->failed) {
        upload->syncing = true;
        upload->sync_file = upload->file;
        upload->sync_size = upload->written;
        uv_queue_work(upload->server->loop, &upload->work, sync_file, on_synced);
        return;
    }
    upload->server->open_uploads -= upload->file >= 0;
    file_close(&upload->file);
    if (!upload->stream.multiplexer) {
        free(upload->path);
        free(upload);
    }
}

void upload_tend(struct server *server) {
    LIST_EACH (upload, &server->gathering, struct upload, in_gathering)
        advance(upload);
}

static void extend_head(struct upload *upload, const uint8_t *bytes, size_t size) {
    struct store *store = upload->server->store;
    struct buffer head = {0};
    store_read_stream(store, upload->key, &head);
    if (head.size >= upload->written) {
        head.size = upload->written;
        MUST(buffer_append(&head, bytes, size));
        store_write_head(store, upload->key, (ProtobufCBinaryData){head.size, head.data});
        upload->written += size;
        acknowledge(upload, upload->written);
    }
    buffer_free(&head);
}

static int open_file(const struct upload *upload) {
    if (upload->is_new && !file_make_folder(dirname(strdupa(upload->path)), NULL))
        return -1;
    return open(upload->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

static void extend_file(struct upload *upload, const uint8_t *bytes, size_t size) {
    int file = upload->file >= 0 ? upload->file : open_file(upload);
    if (upload->file < 0 && file >= 0 && upload->server->open_uploads < OPEN_FILES) {
        upload->file = file;
        upload->server->open_uploads++;
    }
    bool written =
        file >= 0 && file_write_at(file, bytes, size, upload->written - LIMIT_INLINE_OUTPUT);
    if (file != upload->file && close(file) != 0)
        written = false;
    if (written)
        upload->written += size;
    else
        fail_file(upload);
}

static void consume(struct stream *stream, const uint8_t *bytes, size_t size, UNUSED bool end) {
    struct upload *upload = CONTAINER_OF(stream, struct upload, stream);
    if (upload->key.channel == WIRE__CHANNEL__STDIN && stream->received > LIMIT_STDIN) {
        struct error error;
        fail(&error, ERROR_LIMIT, "a job's stdin can have at most %s",
             quantity_size(LIMIT_STDIN).text);
        stream_close(stream, &error);
    } else if (!upload->failed) {
        size_t in_head = MIN(size, LIMIT_INLINE_OUTPUT - MIN(upload->written, LIMIT_INLINE_OUTPUT));
        if (in_head > 0)
            extend_head(upload, bytes, in_head);
        if (size > in_head && upload->written >= LIMIT_INLINE_OUTPUT)
            extend_file(upload, bytes + in_head, size - in_head);
    }
    advance(upload);
}

static void closed(struct stream *stream, UNUSED const struct error *reason) {
    advance(CONTAINER_OF(stream, struct upload, stream));
}

static const struct stream_handlers handlers = {.consume = consume, .closed = closed};

static bool find_target(struct session *session, const Wire__Subject *subject,
                        struct upload *upload, struct error *error) {
    struct server *server = session->server;
    bool is_input = subject->channel == WIRE__CHANNEL__STDIN;
    if (is_input != (session->role == ROLE_CLIENT))
        return fail(error, ERROR_DENIED, "clients write stdin, and agents write output");
    if (is_input) {
        upload->key = (struct stream_key){subject->job, 0, subject->channel};
        if (!store_is_draft(server->store, subject->job))
            return fail(error, ERROR_NOT_FOUND, "that job has expired, or is already submitted");
        session_claim_draft(session, subject->job);
        return true;
    }
    const struct attempt_row *row =
        core_assignment(server->core, session->peer->id, subject->assignment);
    if (!row)
        return fail(error, ERROR_NOT_FOUND, "this agent has no such assignment");
    upload->key = (struct stream_key){row->job, row->assignment, subject->channel};
    upload->task = row->task;
    return true;
}

bool upload_open(struct session *session, const Wire__Open *open, struct error *error) {
    struct server *server = session->server;
    struct upload *upload = NEW(struct upload);
    *upload = (struct upload){.server = server, .file = -1, .is_new = true};
    char path[PATH_MAX];
    if (!server_accepts_changes(server, error) ||
        !find_target(session, open->subject, upload, error) ||
        !store_stream_path(server->store, upload->key, path, error) ||
        !stream_accept(&upload->stream, &handlers, &session->streams, open)) {
        free(upload);
        return false;
    }
    upload->path = must_copy(path);
    upload->written = store_read_stream(server->store, upload->key, NULL);
    acknowledge(upload, upload->written);
    return true;
}
