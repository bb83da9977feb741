#include "agent/mpi/exchange.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "proto/model/bytes.h"
#include "proto/model/limits.h"

#define FIRST_PATIENCE (500 * MILLISECOND)
#define LAST_PATIENCE (4 * SECOND)

enum {
    ROOT = 0
};

struct seat {
    bool has_part;
    bool owes_receipt;
    Wire__Share__Dialect dialect;
    struct buffer part;
};

static uint32_t count_seats(const struct exchange *exchange) {
    return exchange->self == ROOT ? exchange->agents : 1;
}

void exchange_init(struct exchange *exchange, const struct exchange_handlers *handlers,
                   uint32_t self, uint32_t agents) {
    *exchange =
        (struct exchange){.handlers = handlers, .self = self, .agents = agents, .reminder = NEVER};
    exchange->seats = must_allocate(count_seats(exchange), sizeof *exchange->seats);
}

void exchange_free(struct exchange *exchange) {
    for (uint32_t i = 0; i < count_seats(exchange); i++)
        buffer_free(&exchange->seats[i].part);
    free(exchange->seats);
    buffer_free(&exchange->whole);
}

bool exchange_is_busy(const struct exchange *exchange) {
    return exchange->seats[0].has_part || exchange->receipts_due > 0;
}

bool exchange_fail_size(struct error *error) {
    return fail(error, ERROR_LIMIT, "the addresses that its ranks exchange passed the limit of %s",
                quantity_size(LIMIT_EXCHANGE).text);
}

/* ---- Sending */

static Wire__Share compose(const struct exchange *exchange, Wire__Share__Kind kind, uint64_t round,
                           ProtobufCBinaryData data) {
    Wire__Share share = WIRE__SHARE__INIT;
    share.kind = kind;
    share.from = exchange->self;
    share.round = round;
    share.dialect = exchange->seats[0].dialect;
    share.data = data;
    return share;
}

static void tell_root(struct exchange *exchange, Wire__Share share) {
    share.to = &(uint32_t){ROOT};
    share.n_to = 1;
    exchange->handlers->send(exchange, &share);
}

static void tell_laggards(struct exchange *exchange, Wire__Share share) {
    share.to = must_allocate(exchange->agents, sizeof *share.to);
    for (uint32_t agent = ROOT + 1; agent < exchange->agents; agent++) {
        const struct seat *seat = &exchange->seats[agent];
        if (exchange->receipts_due > 0 ? seat->owes_receipt : !seat->has_part)
            share.to[share.n_to++] = agent;
    }
    exchange->handlers->send(exchange, &share);
    free(share.to);
}

static void speak(struct exchange *exchange) {
    uint64_t round = exchange->round;
    if (exchange->self != ROOT)
        tell_root(exchange, compose(exchange, WIRE__SHARE__KIND__PART, round,
                                    bytes_in(&exchange->seats[0].part)));
    else if (exchange->receipts_due > 0)
        tell_laggards(exchange, compose(exchange, WIRE__SHARE__KIND__WHOLE, round - 1,
                                        bytes_in(&exchange->whole)));
    else
        tell_laggards(exchange,
                      compose(exchange, WIRE__SHARE__KIND__CALL, round, (ProtobufCBinaryData){0}));
}

static void wait_afresh(struct exchange *exchange, int64_t now) {
    exchange->patience = FIRST_PATIENCE;
    exchange->reminder = now + FIRST_PATIENCE;
}

void exchange_remind(struct exchange *exchange, int64_t now) {
    if (!exchange_is_busy(exchange))
        return;
    exchange->patience = MIN(2 * exchange->patience, LAST_PATIENCE);
    exchange->reminder = now + exchange->patience;
    speak(exchange);
}

/* ---- Parts */

static bool seat_part(struct exchange *exchange, struct seat *seat, Wire__Share__Dialect dialect,
                      ProtobufCBinaryData part) {
    struct error error;
    if (exchange->size + part.len > LIMIT_EXCHANGE) {
        exchange_fail_size(&error);
        exchange->handlers->fail(exchange, &error);
        return false;
    }
    MUST(buffer_append(&seat->part, part.data, part.len));
    seat->has_part = true;
    seat->dialect = dialect;
    exchange->size += part.len;
    exchange->parts++;
    return true;
}

static void clear_parts(struct exchange *exchange) {
    for (uint32_t i = 0; i < count_seats(exchange); i++) {
        buffer_free(&exchange->seats[i].part);
        exchange->seats[i].has_part = false;
    }
    exchange->size = exchange->parts = 0;
    exchange->round++;
    exchange->reminder = NEVER;
}

/* ---- The root */

static void finish_at_root(struct exchange *exchange) {
    struct buffer whole = exchange->whole;
    exchange->whole = (struct buffer){0};
    exchange->reminder = NEVER;
    exchange->handlers->finish(exchange, bytes_in(&whole));
    buffer_free(&whole);
}

static bool check_dialects(struct exchange *exchange) {
    for (uint32_t agent = 0; agent < exchange->agents; agent++) {
        if (exchange->seats[agent].dialect != exchange->seats[ROOT].dialect) {
            struct error error;
            fail(&error, ERROR_INVALID, EXCHANGE_MIXED);
            exchange->handlers->fail(exchange, &error);
            return false;
        }
    }
    return true;
}

static void spread(struct exchange *exchange, int64_t now) {
    if (!check_dialects(exchange))
        return;
    for (uint32_t agent = 0; agent < exchange->agents; agent++) {
        struct seat *seat = &exchange->seats[agent];
        MUST(buffer_append(&exchange->whole, seat->part.data, seat->part.size));
        seat->owes_receipt = agent != ROOT;
    }
    clear_parts(exchange);
    exchange->receipts_due = exchange->agents - 1;
    if (exchange->receipts_due == 0) {
        finish_at_root(exchange);
        return;
    }
    wait_afresh(exchange, now);
    speak(exchange);
}

static void take_receipt(struct exchange *exchange, struct seat *seat) {
    if (!seat->owes_receipt)
        return;
    seat->owes_receipt = false;
    if (--exchange->receipts_due == 0)
        finish_at_root(exchange);
}

static void receive_at_root(struct exchange *exchange, const Wire__Share *share, int64_t now) {
    struct seat *seat = &exchange->seats[share->from];
    bool is_current = share->round == exchange->round;
    if (share->kind == WIRE__SHARE__KIND__PART && is_current) {
        take_receipt(exchange, seat);
        if (!seat->has_part && seat_part(exchange, seat, share->dialect, share->data) &&
            exchange->parts == exchange->agents)
            spread(exchange, now);
    } else if (share->kind == WIRE__SHARE__KIND__ABSENCE && is_current) {
        exchange->handlers->miss(exchange, share->from);
    } else if (share->round + 1 == exchange->round && (share->kind == WIRE__SHARE__KIND__RECEIPT ||
                                                       share->kind == WIRE__SHARE__KIND__ABSENCE)) {
        take_receipt(exchange, seat);
    }
}

/* ---- The others */

static void receive_from_root(struct exchange *exchange, const Wire__Share *share) {
    bool is_awaited = share->round == exchange->round && exchange_is_busy(exchange);
    if (share->kind == WIRE__SHARE__KIND__WHOLE && (is_awaited || share->round < exchange->round))
        tell_root(exchange, compose(exchange, WIRE__SHARE__KIND__RECEIPT, share->round,
                                    (ProtobufCBinaryData){0}));
    if (!is_awaited)
        return;
    if (share->kind == WIRE__SHARE__KIND__WHOLE) {
        clear_parts(exchange);
        exchange->handlers->finish(exchange, share->data);
    } else if (share->kind == WIRE__SHARE__KIND__CALL) {
        speak(exchange);
    } else if (share->kind == WIRE__SHARE__KIND__ABSENCE) {
        exchange->handlers->miss(exchange, ROOT);
    }
}

/* ---- Either */

void exchange_begin(struct exchange *exchange, Wire__Share__Dialect dialect,
                    ProtobufCBinaryData part, int64_t now) {
    assert(!exchange_is_busy(exchange));
    if (!seat_part(exchange, &exchange->seats[0], dialect, part))
        return;
    wait_afresh(exchange, now);
    /* The first round's parts may have come before the root had heard of the gang. */
    if (exchange->parts == exchange->agents)
        spread(exchange, now);
    else if (exchange->self != ROOT || exchange->round == 0)
        speak(exchange);
}

void exchange_receive(struct exchange *exchange, const Wire__Share *share, int64_t now) {
    if (exchange->self == ROOT && share->from != ROOT && share->from < exchange->agents)
        receive_at_root(exchange, share, now);
    else if (exchange->self != ROOT && share->from == ROOT)
        receive_from_root(exchange, share);
}
