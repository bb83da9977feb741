/* The meanings of the calls that are given requests. */
#include "agent/probes/trace/meaning.h"
#include "agent/probes/trace/requests.h"
#include "agent/probes/trace/tracer.h"

/* The positions of a call's results. Its statuses are last. */
struct shape {
    bool has_array; /* a count comes before its requests */
    bool has_statuses;
    int flag; /* these three are 0 if it has none */
    int index;
    int indices; /* after their count */
};

/* Until then no status need be checked for it. */
static bool has_cancelled;

/* ---- The strand's scratch holds a call's operations, and then statuses if it needs any. */

static struct operation **operations_of(const struct call *call) {
    return BUFFER_ITEMS(&call->strand->scratch, struct operation *);
}

static void take_operations(struct call *call, bool has_array) {
    size_t count = has_array ? (size_t)MAX(call_int(call, 0), 0) : 1;
    struct buffer *scratch = &call->strand->scratch;
    size_t room = count * (sizeof(struct operation *) + library.abi.status_size);
    if (room > scratch->capacity && !buffer_reserve(scratch, room)) {
        tracer_give_up("out of memory");
        return;
    }
    call->count = count;
    for (size_t i = 0; i < count; i++)
        operations_of(call)[i] = requests_take(library_handle_at(call->arguments[has_array], i));
}

static void put_operations_back(struct call *call) {
    for (size_t i = call->count; i-- > 0;)
        requests_put_back(operations_of(call)[i]);
}

/* ---- Waits and tests */

JOINED static void before_wait(struct call *call) {
    const struct shape *shape = call->function->meaning->detail;
    take_operations(call, shape->has_array);
    for (size_t i = 0; i < call->count; i++) {
        struct operation *operation = operations_of(call)[i];
        operation_await(call->strand, operation ? operation->partner : NULL);
        operation_await(call->strand, operation);
    }
    word *statuses = &call->arguments[call->function->last];
    if (!shape->has_statuses)
        call_want_status(call);
    else if (*statuses == library.abi.statuses_ignore && call->count > 0)
        *statuses = (word)(operations_of(call) + call->count);
}

static enum trace_outcome outcome_of(int error, const void *status) {
    int is_cancelled = false;
    if (error == 0 && has_cancelled)
        library.Test_cancelled((word)status, &is_cancelled);
    return error ? TRACE_FAILED : is_cancelled ? TRACE_CANCELLED : TRACE_COMPLETED;
}

static void finish(struct call *call, size_t position, int error, const void *status) {
    struct operation *operation = position < call->count ? operations_of(call)[position] : NULL;
    if (!operation_is_open(operation))
        return;
    enum trace_outcome outcome = outcome_of(error, status);
    if (!operation->is_persistent)
        operations_of(call)[position] = NULL;
    operation_finish(call->strand, operation->partner, outcome, NULL);
    operation_finish(call->strand, operation, outcome, status);
}

static void finish_completed(struct call *call, const struct shape *shape) {
    const char *status = call_status(call);
    if (!shape->has_statuses) {
        finish(call, shape->index ? (size_t)call_int_at(call, shape->index) : 0, 0, status);
        return;
    }
    const int *indices = shape->indices ? (const int *)call->arguments[shape->indices] : NULL;
    int count = indices ? call_int_at(call, shape->indices - 1) : (int)call->count;
    for (int i = 0; i < count; i++, status += library.abi.status_size) {
        int error = call->result ? library_status_field(status, library.abi.error_offset) : 0;
        if (error != library.abi.error_pending)
            finish(call, (size_t)(indices ? indices[i] : i), error, status);
    }
}

/* After any other error, all that can be trusted is which requests are gone. */
static void finish_vanished(struct call *call, const struct shape *shape) {
    for (size_t i = 0; i < call->count; i++)
        if (library_handle_at(call->arguments[shape->has_array], i) == library.abi.null_request)
            finish(call, i, call->result, NULL);
}

JOINED static void after_wait(struct call *call) {
    const struct shape *shape = call->function->meaning->detail;
    call->is_fruitless =
        call->result == 0 && ((shape->flag && !call_int_at(call, shape->flag)) ||
                              (shape->indices && call_int_at(call, shape->indices - 1) == 0));
    if (call->result && !(shape->has_statuses && call->result == library.abi.error_in_status))
        finish_vanished(call, shape);
    else if (!call->is_fruitless)
        finish_completed(call, shape);
    put_operations_back(call);
}

/* ---- The rest */

static void before_peek(struct call *call) {
    struct operation *operation = requests_take(call_handle(call, 0));
    operation_await(call->strand, operation);
    requests_put_back(operation);
}

static void after_peek(struct call *call) {
    call->is_fruitless = call->result == 0 && !call_int_at(call, 1);
}

static void before_start(struct call *call) {
    take_operations(call, call->function->last > 0);
    for (size_t i = 0; i < call->count; i++) {
        struct operation *operation = operations_of(call)[i];
        if (!operation || operation_is_open(operation))
            continue;
        operation->facts.sequence += operation->facts.action == TRACE_COLLECTIVE;
        operation_begin(call->strand, operation);
    }
    put_operations_back(call);
}

static void before_free(struct call *call) {
    struct operation *operation = requests_take(call_handle_at(call, 0));
    if (operation_is_open(operation)) {
        operation->is_persistent = false;
        operation_finish(call->strand, operation->partner, TRACE_FREED, NULL);
        operation_finish(call->strand, operation, TRACE_FREED, NULL);
    } else {
        operation_free(operation);
    }
}

static void before_cancel(UNUSED struct call *call) {
    has_cancelled = true;
}

#define WAIT(name, ...)                                                                            \
    {                                                                                              \
        name, TRACE_ROLE_WAIT, before_wait, after_wait, &(const struct shape) {                    \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const struct meaning meanings_of_waits[] = {
    WAIT("Wait", .has_array = false),
    WAIT("Test", .flag = 1),
    WAIT("Waitany", .has_array = true, .index = 2),
    WAIT("Testany", .has_array = true, .index = 2, .flag = 3),
    WAIT("Waitall", .has_array = true, .has_statuses = true),
    WAIT("Testall", .has_array = true, .has_statuses = true, .flag = 2),
    WAIT("Waitsome|Testsome", .has_array = true, .has_statuses = true, .indices = 3),
    {"Request_get_status", TRACE_ROLE_WAIT, before_peek, after_peek, NULL},
    {"Start|Startall", TRACE_ROLE_MESSAGE, .before = before_start},
    {"Request_free", TRACE_ROLE_OTHER, .before = before_free},
    {"Cancel", TRACE_ROLE_OTHER, .before = before_cancel},
    {0},
};
