#include "coordinator/tunnel.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/request.h"
#include "coordinator/store/latest.h"

/* What the tunnel holds at most, each way. */
#define CAPACITY (256 * KIB)

struct end {
    struct stream stream;
    struct session *session;
    struct end *other;
    struct buffer outgoing; /* what came from the other end */
    struct error failure;   /* why this end closed, to pass on */
    struct end *pair;       /* the allocation that holds both */
};

static struct end *end_of(struct stream *stream) {
    return CONTAINER_OF(stream, struct end, stream);
}

static bool is_open(const struct end *end) {
    return end->stream.multiplexer != NULL;
}

/* An end outlives the other until it has passed on what that one said last. */
static void close_if_spent(struct end *end) {
    struct end *other = end->other;
    if (is_open(other) || (is_open(end) && end->outgoing.size > 0))
        return;
    stream_close(&end->stream, other->failure.code ? &other->failure : NULL);
    buffer_free(&end->outgoing);
    buffer_free(&other->outgoing);
    free(end->pair);
}

static void grant(struct end *end) {
    uint64_t passed_on = end->other->stream.sent;
    if (!end->stream.has_granted || passed_on + CAPACITY / 2 >= end->stream.granted)
        stream_grant(&end->stream, end->stream.received, passed_on + CAPACITY);
}

static size_t produce(struct stream *stream, uint8_t *bytes, size_t size, bool *finished) {
    struct end *end = end_of(stream);
    size = buffer_take(&end->outgoing, bytes, size);
    *finished = end->other->stream.end_received && end->outgoing.size == 0;
    return size;
}

static void produced(struct stream *stream) {
    grant(end_of(stream)->other);
    close_if_spent(end_of(stream));
}

static void consume(struct stream *stream, const uint8_t *bytes, size_t size, UNUSED bool last) {
    struct end *other = end_of(stream)->other;
    if (!is_open(other))
        return;
    MUST(buffer_append(&other->outgoing, bytes, size));
    stream_wake(&other->stream);
    session_wake(other->session);
}

/* Each end is accepted once the other is, so the client hears of the agent's refusal first. */
static void credited(struct stream *stream) {
    grant(end_of(stream)->other);
}

static void closed(struct stream *stream, const struct error *reason) {
    struct end *end = end_of(stream);
    if (reason)
        end->failure = *reason;
    close_if_spent(end->other);
}

static const struct stream_handlers handlers = {
    .produce = produce,
    .produced = produced,
    .consume = consume,
    .credited = credited,
    .closed = closed,
};

static struct session *find_agent(struct server *server, Wire__Subject *subject,
                                  struct error *error) {
    if (!server_accepts_changes(server, error) ||
        !request_check_task(server->store, subject->job, subject->task, error))
        return NULL;
    struct latest latest = store_read_latest(server->store, subject->job, subject->task);
    subject->assignment = latest.assignment;
    struct session *agent = session_find(server, core_holder(server->core, latest.assignment));
    /* Files outlast the attempt, and even the agent's incarnation. So do its other tasks. */
    if (!agent && subject->kind != WIRE__SUBJECT__KIND__DEBUG)
        agent = session_find_agent(server, latest.agent);
    if (!agent)
        fail(error, ERROR_BUSY, "task %" PRIu64 ".%" PRIu32 " %s", subject->job, subject->task,
             latest.state == WIRE__STATE__WAITING ? "has yet to start"
             : state_has_ended(latest.state)      ? "has ended"
                                                  : "is on an agent that is not connected");
    return agent;
}

bool tunnel_open(struct session *session, const Wire__Open *open, struct error *error) {
    if (session->role != ROLE_CLIENT)
        return fail(error, ERROR_DENIED, "an agent's key cannot attach to a task");
    Wire__Subject subject = *open->subject;
    struct session *agent = find_agent(session->server, &subject, error);
    if (!agent)
        return false;
    struct end *ends = must_allocate(2, sizeof *ends);
    ends[0] = (struct end){.session = session, .other = &ends[1], .pair = ends};
    ends[1] = (struct end){.session = agent, .other = &ends[0], .pair = ends};
    if (!stream_accept(&ends[0].stream, &handlers, &session->streams, open)) {
        free(ends);
        return false;
    }
    MUST(stream_open(&ends[1].stream, &handlers, &agent->streams, &subject));
    return true;
}
