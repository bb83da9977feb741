#include "coordinator/dispatch.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "coordinator/arena.h"
#include "proto/model/codec.h"

enum {
    TEXT_SIZE = 1000
};

/* What an agent says is repeated in replies, which must stay within a message. */
static void clip(char *text) {
    if (text && strnlen(text, TEXT_SIZE + 1) > TEXT_SIZE)
        text[utf8_prefix(text, TEXT_SIZE)] = '\0';
}

static void store_inline_output(struct session *session, const Wire__Update *update) {
    struct server *server = session->server;
    const struct attempt_row *row =
        core_assignment(server->core, session->peer->id, update->assignment);
    for (size_t i = 0; row && i < update->n_outputs; i++) {
        const Wire__Output *output = update->outputs[i];
        struct stream_key key = {row->job, row->assignment, output->channel};
        if (output->bytes.len > 0 && output->bytes.len <= LIMIT_INLINE_OUTPUT &&
            (int)key.channel < OUTPUT_CHANNELS && state_has_ended(update->status->state))
            store_write_head(server->store, key, output->bytes);
    }
}

void dispatch_report(struct session *session, Wire__Report *report) {
    clip(report->trouble);
    for (size_t i = 0; i < report->n_updates; i++) {
        clip(report->updates[i]->status->message);
        clip(report->updates[i]->status->debug_address);
        clip(report->updates[i]->status->activity);
        store_inline_output(session, report->updates[i]);
    }
    if (report->gone && session == session->server->local_session)
        local_agent_note_departure(session->server);
    core_report(session->server->core, session->peer->id, report);
}

/* Orders on their way to one agent, in messages of about a megabyte. */
struct batch {
    struct session *session;
    struct arena arena;
    struct buffer orders; /* Wire__Order * */
};

static void send_batch(struct batch *batch) {
    Wire__Orders orders = WIRE__ORDERS__INIT;
    orders.orders = BUFFER_ITEMS(&batch->orders, Wire__Order *);
    orders.n_orders = BUFFER_COUNT(&batch->orders, void *);
    if (orders.n_orders > 0)
        session_send(batch->session, &ENVELOPE(ORDERS, orders, &orders));
    arena_free(&batch->arena);
    buffer_free(&batch->orders);
}

static void add(struct batch *batch, const Wire__Order *order) {
    void *copy = arena_copy(&batch->arena, order, sizeof *order);
    MUST(buffer_append(&batch->orders, &copy, sizeof copy));
    if (batch->arena.size >= MIB)
        send_batch(batch);
}

/* Gives the order as many of its tasks' records as a message has room for, or at least one. */
static void add_records(struct batch *batch, Wire__Order *order) {
    struct store *store = batch->session->server->store;
    struct buffer bytes = {0};
    struct buffer views = {0};
    for (size_t start = 0;
         order->n_records < order->count && start < MIB &&
         store_read_record(store, order->job,
                           order->task + (uint32_t)order->n_records * order->step, &bytes);
         start = bytes.size, order->n_records++)
        MUST(buffer_append(&views, &(ProtobufCBinaryData){.len = bytes.size - start},
                           sizeof *order->records));
    order->records = (void *)arena_adopt(&batch->arena, &views).data;
    uint8_t *next = arena_adopt(&batch->arena, &bytes).data;
    for (size_t i = 0; next && i < order->n_records; next += order->records[i++].len)
        order->records[i].data = next;
    if (order->n_records > 0)
        order->count = (uint32_t)order->n_records;
}

static void add_run(struct batch *batch, Wire__Order order) {
    while (order.count > 0) {
        Wire__Order part = order;
        struct buffer spec = {0};
        part.has_spec =
            order.briefs && store_read_spec(batch->session->server->store, order.job, &spec);
        part.spec = arena_adopt(&batch->arena, &spec);
        add_records(batch, &part);
        add(batch, &part);
        order.briefs = false;
        order.assignment += part.count;
        order.task += part.count * order.step;
        order.count -= part.count;
    }
}

static void deliver(struct session *session, const struct delivery *delivery) {
    struct batch batch = {.session = session};
    for (size_t i = 0; i < delivery->order_count; i++) {
        if (delivery->orders[i].kind == WIRE__ORDER__KIND__RUN)
            add_run(&batch, delivery->orders[i]);
        else
            add(&batch, &delivery->orders[i]);
    }
    send_batch(&batch);
}

void dispatch_effects(struct server *server, const struct effects *effects) {
    BUFFER_EACH (delivery, &effects->deliveries, const struct delivery)
        deliver(session_find(server, delivery->session), delivery);
    BUFFER_EACH (departure, &effects->departures, const struct departure)
        log_write(departure->orderly ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING, "agent %s %s",
                  departure->name, departure->orderly ? "has left" : "is lost, with its tasks");
    BUFFER_EACH (id, &effects->hang_ups, const uint64_t) {
        static const struct error over = {ERROR_UNREACHABLE,
                                          "the coordinator has ended this session"};
        struct session *session = session_find(server, *id);
        if (session && !core_has_session(server->core, *id))
            session_end(session, &over);
    }
}
