#include "coordinator/inbox.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/quantity.h"
#include "coordinator/request.h"
#include "coordinator/store/latest.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/mail.h"
#include "proto/model/spec.h"

struct reader {
    struct stream stream;
    struct session *session;
    uint64_t job;
    uint32_t task;
    struct list_node in_server;
};

static struct list *readers(struct server *server, uint64_t job, uint32_t task) {
    return &server->inboxes[(job * 31 + task) % SERVER_BUCKETS];
}

/* ---- Posting */

static bool check_call(struct store *store, const Wire__Post *post, struct error *error) {
    struct buffer packed = {0};
    store_read_record(store, post->job, post->task, &packed);
    Wire__Record *record = spec_unpack_record(bytes_in(&packed), NULL);
    bool is_call = record && record->call;
    codec_free(record);
    buffer_free(&packed);
    return is_call ||
           fail(error, ERROR_INVALID,
                "task %" PRIu64 ".%" PRIu32 " is a command, and only calls take messages",
                post->job, post->task);
}

bool request_send_message(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct store *store = reply->server->store;
    const Wire__Post *post = request->post;
    if (!request_check_task(store, post->job, post->task, error))
        return false;
    uint64_t size = store_inbox_size(store, post->job, post->task);
    if (size == 0 && !check_call(store, post, error))
        return false;
    if (post->bytes.len > LIMIT_CALL_MESSAGE || size + MAIL_HEAD + post->bytes.len > LIMIT_INBOX)
        return fail(error, ERROR_LIMIT, "a message can have at most %s, and a call's together %s",
                    quantity_size(LIMIT_CALL_MESSAGE).text, quantity_size(LIMIT_INBOX).text);
    if (store_read_latest(store, post->job, post->task).is_decided)
        return true;

    struct buffer mail = {0};
    MUST(mail_append(&mail, post->bytes.data, post->bytes.len));
    store_extend_inbox(store, post->job, post->task, bytes_in(&mail));
    buffer_free(&mail);
    LIST_EACH (reader, readers(reply->server, post->job, post->task), struct reader, in_server) {
        stream_wake(&reader->stream);
        session_wake(reader->session);
    }
    reply->wire.count = 1;
    return true;
}

/* ---- Reading */

static size_t produce(struct stream *stream, uint8_t *bytes, size_t size, UNUSED bool *end) {
    const struct reader *reader = CONTAINER_OF(stream, struct reader, stream);
    return store_read_inbox(reader->session->server->store, reader->job, reader->task, stream->sent,
                            bytes, size);
}

static void closed(struct stream *stream, UNUSED const struct error *reason) {
    struct reader *reader = CONTAINER_OF(stream, struct reader, stream);
    list_leave(&reader->in_server);
    free(reader);
}

static const struct stream_handlers handlers = {.produce = produce, .closed = closed};

bool inbox_open(struct session *session, const Wire__Open *open, struct error *error) {
    const struct attempt_row *row =
        core_assignment(session->server->core, session->peer->id, open->subject->assignment);
    if (!row)
        return fail(error, ERROR_DENIED, "only the agent that runs a call can read its messages");
    struct reader *reader = NEW(struct reader);
    *reader = (struct reader){.session = session, .job = row->job, .task = row->task};
    if (!stream_accept(&reader->stream, &handlers, &session->streams, open)) {
        free(reader);
        return false;
    }
    list_append(readers(session->server, row->job, row->task), &reader->in_server);
    return true;
}
