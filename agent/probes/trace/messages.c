/* The meanings of sends, receives and probes. */
#include "agent/probes/trace/meaning.h"
#include "agent/probes/trace/requests.h"

/* Where a call has the arguments for one direction. */
struct envelope {
    int count; /* the datatype is next; 0 for a probe */
    int peer;  /* the tag is next */
    int communicator;
};

static const struct envelope plain = {1, 3, 5};
static const struct envelope partitioned = {2, 4, 6};
static const struct envelope probing = {0, 0, 2};
static const struct envelope exchange[] = {{1, 3, 10}, {6, 8, 10}};
static const struct envelope exchange_in_place[] = {{1, 3, 7}, {1, 5, 7}};

static int32_t tag_of(const struct call *call, const struct envelope *at) {
    int tag = call_int(call, at->peer + 1);
    return tag == library.abi.any_tag ? TRACE_ANY : tag;
}

static int32_t peer_of(const struct call *call, const struct envelope *at,
                       const struct communicator *communicator) {
    int rank = call_int(call, at->peer);
    return rank == library.abi.any_source ? TRACE_ANY : communicator_peer(communicator, rank);
}

static inline struct operation *describe(const struct call *call, enum trace_action action,
                                         const struct envelope *at) {
    struct communicator *communicator = communicator_find(call_handle(call, at->communicator));
    int32_t peer = communicator ? peer_of(call, at, communicator) : TRACE_NOBODY;
    if (peer == TRACE_NOBODY || (peer == TRACE_ANY && action == TRACE_SEND))
        return NULL;
    struct operation *operation = operation_new(action, communicator);
    if (!operation)
        return NULL;
    operation->facts.peer = peer;
    operation->facts.tag = tag_of(call, at);
    if (at->count) {
        int64_t count = at == &partitioned ? call_int(call, 1) * (int64_t)call->arguments[2]
                                           : call_count(call, at->count);
        operation->facts.bytes = library_bytes(count, call_handle(call, at->count + 1));
    }
    return operation;
}

JOINED static void before_send(struct call *call) {
    call_begin(call, describe(call, TRACE_SEND, call->function->meaning->detail));
}

static void before_synchronous_send(struct call *call) {
    struct operation *operation = describe(call, TRACE_SEND, &plain);
    if (operation)
        operation->facts.is_synchronous = true;
    call_begin(call, operation);
}

static void receive(struct call *call, struct operation *operation) {
    call_begin(call, operation);
    if (call->function->form == FORM_BLOCKING)
        call_want_status(call);
}

JOINED static void before_receive(struct call *call) {
    receive(call, describe(call, TRACE_RECEIVE, call->function->meaning->detail));
}

static void before_exchange(struct call *call) {
    const struct envelope *at = call->function->meaning->detail;
    struct operation *send = describe(call, TRACE_SEND, &at[0]);
    operation_begin(call->strand, send);
    receive(call, describe(call, TRACE_RECEIVE, &at[1]));
    if (call->operation) {
        call->operation->partner = send;
        call->operation->has_no_status = call->function->form == FORM_IMMEDIATE;
    } else {
        call->operation = send;
    }
}

/* ---- Probes. Polls in a row share one operation for each communicator. Where they look for
 * different sources or tags, it looks for any: to keep only the last would invent deadlocks. */

static struct operation *find_probe(const struct call *call) {
    LIST_EACH (operation, &call->strand->awaited, struct operation, in_awaited)
        if (operation->facts.action == TRACE_PROBE &&
            operation->communicator->handle == call_handle(call, probing.communicator))
            return operation;
    return NULL;
}

static int32_t widen(int32_t earlier, int32_t wanted) {
    return earlier == wanted ? earlier : TRACE_ANY;
}

static void before_probe(struct call *call) {
    call_want_status(call);
    struct operation *earlier = find_probe(call);
    struct operation *probe = call->operation = describe(call, TRACE_PROBE, &probing);
    if (probe && earlier) {
        probe->facts.peer = widen(earlier->facts.peer, probe->facts.peer);
        probe->facts.tag = widen(earlier->facts.tag, probe->facts.tag);
        if (probe->facts.peer == earlier->facts.peer && probe->facts.tag == earlier->facts.tag) {
            operation_free(probe);
            call->operation = earlier;
            return;
        }
        operation_finish(call->strand, earlier, TRACE_CANCELLED, NULL);
    }
    operation_begin(call->strand, probe);
}

static bool has_found(const struct call *call) {
    return call->result == 0 && (call->function->form == FORM_BLOCKING || call_int_at(call, 3));
}

static void after_probe(struct call *call) {
    call->is_fruitless = call->result == 0 && !has_found(call);
    if (!call->is_fruitless)
        operation_finish(call->strand, call->operation,
                         call->result == 0 ? TRACE_COMPLETED : TRACE_FAILED, call_status(call));
}

/* This is where the message is matched, so its receive begins here. */
static void after_matched_probe(struct call *call) {
    struct operation *operation = has_found(call) ? describe(call, TRACE_RECEIVE, &probing) : NULL;
    after_probe(call);
    if (!operation)
        return;
    operation_resolve(operation, call_status(call), &operation->facts);
    operation_begin(call->strand, operation);
    requests_add(requests_of_message(call_handle_at(call, call->function->last - 1)), operation);
}

static void before_matched_receive(struct call *call) {
    call->operation = requests_take(requests_of_message(call_handle_at(call, 3)));
    operation_await(call->strand, call->operation);
    if (call->function->form == FORM_BLOCKING)
        call_want_status(call);
}

const struct meaning meanings_of_messages[] = {
    {"Send|Bsend|Rsend", TRACE_ROLE_MESSAGE, before_send, call_conclude, &plain},
    {"Ssend", TRACE_ROLE_MESSAGE, before_synchronous_send, call_conclude, NULL},
    {"Psend", TRACE_ROLE_MESSAGE, before_send, call_conclude, &partitioned},
    {"Recv", TRACE_ROLE_MESSAGE, before_receive, call_conclude, &plain},
    {"Precv", TRACE_ROLE_MESSAGE, before_receive, call_conclude, &partitioned},
    {"Sendrecv", TRACE_ROLE_MESSAGE, before_exchange, call_conclude, exchange},
    {"Sendrecv_replace", TRACE_ROLE_MESSAGE, before_exchange, call_conclude, exchange_in_place},
    {"Probe", TRACE_ROLE_MESSAGE, before_probe, after_probe, NULL},
    {"Mprobe", TRACE_ROLE_MESSAGE, before_probe, after_matched_probe, NULL},
    {"Mrecv", TRACE_ROLE_MESSAGE, before_matched_receive, call_conclude, NULL},
    {"Pready*|Parrived", .role = TRACE_ROLE_MESSAGE},
    {0},
};
