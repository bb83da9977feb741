/* The beginning and end of a rank: its totals, what it leaves pending, and its threads' lanes. */
#include <stdlib.h>
#include <string.h>

#include "client/analysis/building/building.h"

uint32_t builder_add_ranks(struct builder *builder, uint32_t count) {
    uint32_t first = COUNTED(&builder->ranks, struct timeline_rank);
    for (uint32_t i = 0; i < count; i++) {
        *PUSH(&builder->ranks, struct timeline_rank) = (struct timeline_rank){
            .task = i, .world = first, .ending = RANK_MISSING, .finalize = TIMELINE_NONE};
        *PUSH(&builder->clocks, uint64_t) = 0;
    }
    return first;
}

void builder_begin_rank(struct builder *builder, const struct builder_rank *rank) {
    builder->rank = rank->rank;
    builder->detail_end = INT64_MAX;
    builder->epoch = builder->epoch ?: rank->epoch;
    builder->first_call = BUFFER_COUNT(&builder->calls, struct timeline_call);
    builder->first_part = BUFFER_COUNT(&builder->parts, struct timeline_part);
    builder->first_pending = BUFFER_COUNT(&builder->pendings, struct timeline_pending);
    builder->first_repeat = BUFFER_COUNT(&builder->repeats, struct timeline_repeat);
    BUFFER_ITEMS(&builder->clocks, uint64_t)[rank->rank] = rank->clock;
    struct timeline_rank *begun = building_rank(builder);
    begun->task = rank->task;
    begun->is_running = rank->is_running;
    begun->first_message = COUNTED(&builder->messages, struct timeline_message);
    must_replace(&begun->host, rank->host);
    builder_switch(builder, 0);
}

/* ---- Totals */

void builder_end_detail(struct builder *builder, int64_t time) {
    building_rank(builder)->has_totals = true;
    builder->detail_end = building_bound(time);
}

void builder_total(struct builder *builder, uint32_t site, uint64_t count, int64_t time) {
    building_rank(builder)->has_totals = true;
    *PUSH(&builder->totals, struct timeline_total) =
        (struct timeline_total){builder->rank, site, count, MAX(building_bound(time), 0)};
}

void builder_phase_total(struct builder *builder, uint32_t phase, uint64_t count, int64_t time) {
    *PUSH(&builder->phase_totals, struct timeline_total) =
        (struct timeline_total){builder->rank, phase, count, MAX(building_bound(time), 0)};
}

void builder_traffic(struct builder *builder, int32_t to, uint64_t count, uint64_t bytes) {
    if (building_is_rank(builder, to) && count > 0)
        *PUSH(&builder->traffic, struct timeline_traffic) =
            (struct timeline_traffic){builder->rank, (uint32_t)to, count, bytes};
}

void builder_sizes(struct builder *builder, unsigned size_class, uint64_t count) {
    builder->timeline->total_sizes[MIN(size_class, TIMELINE_SIZES - 1)] += count;
}

/* ---- What is pending */

static void add_pending(struct builder *builder, struct timeline_pending pending) {
    pending.rank = builder->rank;
    if (pending.call != TIMELINE_NONE)
        pending.site = BUFFER_ITEMS(&builder->calls, struct timeline_call)[pending.call].site;
    *PUSH(&builder->pendings, struct timeline_pending) = pending;
}

void builder_pending(struct builder *builder, struct timeline_pending pending, uint32_t thread,
                     bool is_awaited) {
    builder_switch(builder, thread);
    is_awaited &= BUFFER_ITEMS(&builder->strands, struct strand)[builder->thread].is_inside;
    pending.call = pending.item = TIMELINE_NONE;
    pending.blocked = is_awaited ? builder->call : TIMELINE_NONE;
    if (pending.peer == TIMELINE_ANY || building_is_rank(builder, pending.peer))
        add_pending(builder, pending);
}

/* Cancelled sends are dropped on the way. */
static void settle_sends(struct builder *builder, bool are_pending) {
    struct timeline_message *messages = BUFFER_ITEMS(&builder->messages, struct timeline_message);
    struct timeline_rank *rank = building_rank(builder);
    uint32_t kept = rank->first_message;
    for (uint32_t i = kept; i < COUNTED(&builder->messages, struct timeline_message); i++) {
        struct timeline_message message = messages[i];
        if (message.channel == TIMELINE_NONE)
            continue;
        if (are_pending && message.sent == TIMELINE_NONE) {
            const struct timeline_channel *channel =
                &BUFFER_ITEMS(&builder->channels, struct timeline_channel)[message.channel];
            add_pending(builder, (struct timeline_pending){
                                     .operation = OPERATION_SEND,
                                     .call = message.send,
                                     .blocked = lookup_find(&builder->awaited, OPERATION_SEND, i),
                                     .peer = (int32_t)channel->to,
                                     .tag = message.tag,
                                     .communicator = channel->communicator,
                                     .item = kept,
                                     .bytes = message.bytes,
                                 });
        }
        messages[kept++] = message;
    }
    builder->messages.size = kept * sizeof *messages;
    rank->message_count = kept - rank->first_message;
}

static void settle_receives(struct builder *builder) {
    for (size_t i = 0; i < BUFFER_COUNT(&builder->claims, struct claim); i++) {
        const struct claim *claim = &BUFFER_ITEMS(&builder->claims, struct claim)[i];
        if (claim->received != TIMELINE_NONE || claim->channel == TIMELINE_NONE)
            continue;
        struct timeline_channel channel = {.from = (uint32_t)TIMELINE_ANY,
                                           .communicator = claim->channel & ~BUILDING_WILD};
        if (!(claim->channel & BUILDING_WILD))
            channel = BUFFER_ITEMS(&builder->channels, struct timeline_channel)[claim->channel];
        *PUSH(&builder->open_claims, struct open_claim) = (struct open_claim){
            builder->archive.count + i, COUNTED(&builder->pendings, struct timeline_pending)};
        add_pending(builder, (struct timeline_pending){
                                 .operation = OPERATION_RECEIVE,
                                 .call = claim->receive,
                                 .blocked = lookup_find(&builder->awaited, OPERATION_RECEIVE, i),
                                 .peer = (int32_t)channel.from,
                                 .tag = claim->tag,
                                 .communicator = channel.communicator,
                                 .item = TIMELINE_NONE,
                             });
    }
}

static void settle_collectives(struct builder *builder) {
    size_t count = BUFFER_COUNT(&builder->parts, struct timeline_part);
    for (size_t i = builder->first_part; i < count; i++) {
        const struct timeline_part *part = &BUFFER_ITEMS(&builder->parts, struct timeline_part)[i];
        if (part->done != TIMELINE_NONE)
            continue;
        const struct timeline_collective *collective =
            &BUFFER_ITEMS(&builder->collectives, struct timeline_collective)[part->collective];
        add_pending(builder, (struct timeline_pending){
                                 .operation = OPERATION_COLLECTIVE,
                                 .call = part->call,
                                 .blocked = lookup_find(&builder->awaited, OPERATION_COLLECTIVE, i),
                                 .peer = TIMELINE_ANY,
                                 .tag = TIMELINE_ANY,
                                 .communicator = collective->communicator,
                                 .item = part->collective,
                                 .bytes = part->bytes,
                             });
    }
}

/* An unfinished call that waits for an operation is idle throughout. Any other is itself pending.
 */
static void settle_calls(struct builder *builder) {
    struct timeline_call *calls = BUFFER_ITEMS(&builder->calls, struct timeline_call);
    size_t count = BUFFER_COUNT(&builder->pendings, struct timeline_pending);
    for (size_t i = builder->first_pending; i < count; i++) {
        uint32_t blocked = BUFFER_ITEMS(&builder->pendings, struct timeline_pending)[i].blocked;
        if (blocked != TIMELINE_NONE)
            calls[blocked].cause = blocked;
    }
    BUFFER_EACH (strand, &builder->strands, const struct strand) {
        if (strand->is_inside && calls[strand->call].cause == TIMELINE_NONE)
            add_pending(builder, (struct timeline_pending){.operation = OPERATION_OTHER,
                                                           .call = strand->call,
                                                           .blocked = strand->call,
                                                           .peer = TIMELINE_ANY,
                                                           .tag = TIMELINE_ANY,
                                                           .communicator = TIMELINE_NONE,
                                                           .item = TIMELINE_NONE});
    }
}

void builder_end_rank(struct builder *builder, enum rank_ending ending, int64_t time) {
    bool is_whole = builder->detail_end == INT64_MAX;
    settle_sends(builder, is_whole);
    if (is_whole) {
        settle_receives(builder);
        settle_collectives(builder);
    }
    settle_calls(builder);
    lookup_free(&builder->awaited);
    building_rank(builder)->ending = ending;
    lanes_make(builder, building_bound(time));
    claims_put_away(builder);
}

void builder_linger(struct builder *builder) {
    building_rank(builder)->has_unseen_end = true;
}
