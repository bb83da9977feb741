#include "coordinator/supply.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "coordinator/store/contents.h"
#include "proto/model/limits.h"

struct supply {
    struct stream stream;
    struct store *store;
    struct content_row row;
    uint64_t job;
    const struct session *session;
    struct list_node in_server;
};

static void supply_free(struct supply *supply) {
    list_leave(&supply->in_server);
    free(supply);
}

static ssize_t read_row(const struct supply *supply, uint8_t *bytes, size_t size) {
    struct buffer whole = {0};
    store_read_content(supply->store, supply->row.id, &whole);
    buffer_consume(&whole, MIN(supply->stream.sent, whole.size));
    size = buffer_take(&whole, bytes, size);
    buffer_free(&whole);
    return (ssize_t)size;
}

static ssize_t read_file(const struct supply *supply, uint8_t *bytes, size_t size) {
    char path[PATH_MAX];
    return store_content_path(supply->store, supply->row.id, path, NULL)
               ? store_read_file(path, supply->stream.sent, bytes, size)
               : -1;
}

static size_t produce(struct stream *stream, uint8_t *bytes, size_t size, UNUSED bool *end) {
    struct supply *supply = CONTAINER_OF(stream, struct supply, stream);
    uint64_t total = supply->row.content.size;
    size = MIN(size, total - MIN(stream->sent, total));
    if (size == 0)
        return 0;
    ssize_t count = (total <= LIMIT_INLINE_CONTENT ? read_row : read_file)(supply, bytes, size);
    if (count > 0)
        return (size_t)count;
    struct error error;
    fail(&error, ERROR_STORAGE, "the coordinator cannot read its copy: %s (submit the job again)",
         count < 0 ? strerror(errno) : "some of it is missing");
    stream_close(stream, &error);
    supply_free(supply);
    return 0;
}

static void closed(struct stream *stream, UNUSED const struct error *reason) {
    supply_free(CONTAINER_OF(stream, struct supply, stream));
}

static const struct stream_handlers handlers = {.produce = produce, .closed = closed};

bool supply_open(struct session *session, const Wire__Open *open, struct error *error) {
    struct server *server = session->server;
    const struct attempt_row *attempt =
        core_assignment(server->core, session->peer->id, open->subject->assignment);
    struct content_row row;
    if (!attempt || !store_find_content(server->store, attempt->job, attempt->task,
                                        open->subject->digest, &row))
        return fail(error, ERROR_DENIED, "an agent can read only the files of its own tasks");
    if (!row.stored)
        return fail(error, ERROR_NOT_FOUND, "it never reached the coordinator");
    struct supply *supply = NEW(struct supply);
    *supply = (struct supply){
        .store = server->store, .row = row, .job = attempt->job, .session = session};
    list_append(&server->supplies, &supply->in_server);
    if (stream_accept(&supply->stream, &handlers, &session->streams, open))
        return true;
    supply_free(supply);
    return false;
}

bool supply_explain(const struct server *server, uint64_t job, const char *agent, const char *lead,
                    struct buffer *text) {
    LIST_EACH (supply, &server->supplies, struct supply, in_server) {
        const char *name = supply->session->name;
        if (supply->job == job && (!agent || strcmp(agent, name) == 0)) {
            MUST(buffer_format(text, "%sits files to reach agent %s", lead, name));
            return true;
        }
    }
    return false;
}
