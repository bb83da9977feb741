#include "agent/probes/trace/operation.h"

#include "agent/probes/trace/library.h"
#include "agent/probes/trace/tracer.h"

enum {
    KEPT_ROWS = JOURNAL_PENDING / 4, /* for what a thread is waiting for */
};

static struct operation *newest;
static struct operation *spare;

static struct trace_pending_row *spare_rows[JOURNAL_PENDING];
static size_t spare_row_count;

RARE static bool make_spare(void) {
    if (!(spare = tracer_allocate(1, sizeof *spare)))
        return false;
    spare->older = newest;
    newest = spare;
    return true;
}

struct operation *operation_new(enum trace_action action, struct communicator *communicator) {
    if (!spare && !make_spare())
        return NULL;
    struct operation *operation = spare;
    spare = operation->next_spare;
    operation->facts = (struct trace_operation){.action = action, .peer = TRACE_NOBODY};
    operation->communicator = communicator;
    operation->is_persistent = operation->has_no_status = false;
    operation->partner = NULL;
    if (communicator)
        communicator->references++;
    return operation;
}

void operation_free(struct operation *operation) {
    if (!operation)
        return;
    communicator_release(operation->communicator);
    operation->next_spare = spare;
    spare = operation;
}

/* ---- Once the history has ended */

static uint32_t awaiter_of(const struct operation *operation) {
    const struct list *list = operation->in_awaited.list;
    return list ? CONTAINER_OF(list, struct strand, awaited)->number : 0;
}

static void show(struct operation *operation) {
    operation->facts.is_awaited = operation->in_awaited.list;
    if (!operation->row && spare_row_count > 0)
        operation->row = spare_rows[--spare_row_count];
    if (operation->row)
        *operation->row = trace_pending_row(&operation->facts, awaiter_of(operation));
}

static void hide(struct operation *operation) {
    operation->row->began = 0;
    spare_rows[spare_row_count++] = operation->row;
    operation->row = NULL;
}

static void show_unawaited(struct operation *operation) {
    if (spare_row_count >= KEPT_ROWS)
        show(operation);
    else if (operation->row)
        hide(operation);
}

void operation_show_all(void) {
    for (size_t i = JOURNAL_PENDING; i-- > 0;)
        spare_rows[spare_row_count++] = &journal.pending[i];
    for (struct operation *operation = newest; operation; operation = operation->older)
        if (operation->is_open)
            (operation->in_awaited.list ? show : show_unawaited)(operation);
}

/* A `sign` of -1 takes it back. */
static void count_sent(const struct operation *operation, int sign) {
    const struct trace_operation *facts = &operation->facts;
    int64_t bytes = sign * (int64_t)facts->bytes;
    if (facts->action == TRACE_SEND || facts->action == TRACE_COLLECTIVE)
        sites_add_to_total(operation->site, 0, 0, bytes);
    if (facts->action != TRACE_SEND)
        return;
    uint32_t class = trace_size_class(facts->bytes);
    journal_add(&journal.sizes[class], TRACE_TOTAL_SIZES, class, sign, 0, bytes);
    if (facts->peer >= 0)
        journal_add(&journal.sent[facts->peer], TRACE_TOTAL_SENT, (uint32_t)facts->peer, sign, 0,
                    bytes);
}

static void count_done(const struct operation *operation, const struct trace_operation *result) {
    int64_t bytes = (int64_t)result->bytes;
    if (result->outcome == TRACE_FAILED || result->outcome == TRACE_CANCELLED) {
        if (operation->is_in_totals)
            count_sent(operation, -1);
    } else if (result->action == TRACE_READ || result->action == TRACE_WRITE) {
        sites_add_to_total(operation->site, 0, 0, bytes);
    } else if (result->action == TRACE_RECEIVE && trace_has_result(result) && result->peer >= 0) {
        journal_add(&journal.received[result->peer], TRACE_TOTAL_RECEIVED, (uint32_t)result->peer,
                    1, 0, bytes);
    }
}

/* ---- Its life */

static void wait_for(struct strand *strand, struct operation *operation) {
    list_append(&strand->awaited, &operation->in_awaited);
    if (journal.is_full)
        show(operation);
}

void operation_begin(struct strand *strand, struct operation *operation) {
    if (!operation)
        return;
    struct trace_operation *facts = &operation->facts;
    struct communicator *communicator = operation->communicator;
    if (communicator && communicator->number == COMMUNICATOR_UNDEFINED) {
        communicator_define(communicator);
        if (communicator->number == COMMUNICATOR_UNDEFINED && !journal.is_full)
            strand_end_history(strand);
    }
    facts->communicator = communicator ? communicator->number : 0;
    facts->number = journal.context.operations;
    facts->site = strand->site->number;
    facts->began = strand->entered;
    operation->site = strand->site;
    operation->is_in_totals = !strand_prepare(strand);
    if (operation->is_in_totals) {
        journal.context.operations++;
        count_sent(operation, 1);
    } else {
        journal.at = trace_put_begin(journal.at, &journal.context, facts);
    }
    operation->is_open = true;
    wait_for(strand, operation);
}

void operation_await(struct strand *strand, struct operation *operation) {
    if (!operation_is_open(operation) || operation->in_awaited.list == &strand->awaited)
        return;
    if (strand_prepare(strand))
        journal.at = trace_put_await(journal.at, &journal.context, operation->facts.number);
    wait_for(strand, operation);
}

void operation_stop_awaiting(struct strand *strand) {
    LIST_EACH (operation, &strand->awaited, struct operation, in_awaited) {
        list_leave(&operation->in_awaited);
        if (operation->facts.action == TRACE_PROBE)
            operation_finish(strand, operation, TRACE_CANCELLED, NULL);
        else if (operation->row)
            show_unawaited(operation);
    }
}

void operation_resolve(const struct operation *operation, const void *status,
                       struct trace_operation *result) {
    result->bytes = library_status_bytes(status);
    if (!operation->communicator)
        return;
    if (result->peer == TRACE_ANY)
        result->peer = communicator_peer(operation->communicator,
                                         library_status_field(status, library.abi.source_offset));
    if (result->tag == TRACE_ANY)
        result->tag = library_status_field(status, library.abi.tag_offset);
}

static bool differs(const struct trace_operation *result, const struct trace_operation *asked) {
    return result->bytes != asked->bytes || result->peer != asked->peer ||
           result->tag != asked->tag;
}

void operation_finish(struct strand *strand, struct operation *operation,
                      enum trace_outcome outcome, const void *status) {
    if (!operation_is_open(operation))
        return;
    struct trace_operation result = operation->facts;
    result.outcome = outcome;
    if (status && !operation->has_no_status && trace_has_result(&result))
        operation_resolve(operation, status, &result);
    if (strand_prepare(strand))
        journal.at = trace_put_done(journal.at, &journal.context, &result,
                                    differs(&result, &operation->facts));
    else
        count_done(operation, &result);
    if (operation->row)
        hide(operation);
    list_leave(&operation->in_awaited);
    operation->is_open = false;
    if (!operation->is_persistent)
        operation_free(operation);
}
