/* Making lanes of a rank's threads. Calls are stored as they come, so with several threads they
 * have to be sorted out, along with all that refers to them. */
#include <stdlib.h>
#include <string.h>

#include "client/analysis/building/building.h"

struct move {
    uint32_t first;
    uint32_t *places; /* of the rank's calls */
};

static void follow(const struct move *move, uint32_t *call) {
    if (*call != TIMELINE_NONE)
        *call = move->places[*call - move->first];
}

static void follow_all(struct builder *builder, const struct move *move) {
    uint32_t first_message = building_rank(builder)->first_message;
    for (size_t i = first_message; i < BUFFER_COUNT(&builder->messages, struct timeline_message);
         i++) {
        struct timeline_message *message =
            &BUFFER_ITEMS(&builder->messages, struct timeline_message)[i];
        follow(move, &message->send);
        follow(move, &message->sent);
    }
    BUFFER_EACH (claim, &builder->claims, struct claim) {
        follow(move, &claim->receive);
        follow(move, &claim->received);
    }
    for (size_t i = builder->first_part; i < BUFFER_COUNT(&builder->parts, struct timeline_part);
         i++) {
        struct timeline_part *part = &BUFFER_ITEMS(&builder->parts, struct timeline_part)[i];
        follow(move, &part->call);
        follow(move, &part->done);
    }
    for (size_t i = builder->first_pending;
         i < BUFFER_COUNT(&builder->pendings, struct timeline_pending); i++) {
        struct timeline_pending *pending =
            &BUFFER_ITEMS(&builder->pendings, struct timeline_pending)[i];
        follow(move, &pending->call);
        follow(move, &pending->blocked);
    }
    for (size_t i = builder->first_repeat;
         i < BUFFER_COUNT(&builder->repeats, struct timeline_repeat); i++)
        follow(move, &BUFFER_ITEMS(&builder->repeats, struct timeline_repeat)[i].call);
    for (size_t i = move->first; i < BUFFER_COUNT(&builder->calls, struct timeline_call); i++)
        follow(move, &BUFFER_ITEMS(&builder->calls, struct timeline_call)[i].cause);
}

static void sort_calls(struct builder *builder) {
    struct timeline_call *calls = BUFFER_ITEMS(&builder->calls, struct timeline_call);
    uint32_t end = COUNTED(&builder->calls, struct timeline_call);
    struct move move = {(uint32_t)builder->first_call,
                        must_allocate(end - builder->first_call, sizeof *move.places)};
    size_t threads = BUFFER_COUNT(&builder->strands, struct strand);
    uint32_t *next = must_allocate(threads + 1, sizeof *next);
    next[0] = move.first;
    for (size_t i = 0; i < threads; i++)
        next[i + 1] = next[i] + BUFFER_ITEMS(&builder->strands, struct strand)[i].call_count;
    const struct turn *turn = BUFFER_ITEMS(&builder->turns, struct turn);
    const struct turn *last = turn + BUFFER_COUNT(&builder->turns, struct turn) - 1;
    for (uint32_t call = move.first; call < end; call++) {
        turn += turn < last && turn[1].call == call;
        move.places[call - move.first] = next[turn->thread]++;
    }
    free(next);
    follow_all(builder, &move);

    /* Each exchange puts one call in its place for good. */
    for (uint32_t call = move.first; call < end; call++) {
        uint32_t place;
        while ((place = move.places[call - move.first]) != call) {
            struct timeline_call displaced = calls[place];
            calls[place] = calls[call];
            calls[call] = displaced;
            move.places[call - move.first] = move.places[place - move.first];
            move.places[place - move.first] = place;
        }
    }
    free(move.places);
}

/* A rank's first lane is there for as long as the rank. Any other is known only from its calls. */
static void add_lane(struct builder *builder, uint32_t thread, uint32_t first_call) {
    struct strand *strand = &BUFFER_ITEMS(&builder->strands, struct strand)[thread];
    struct timeline_rank *rank = building_rank(builder);
    struct timeline_lane lane = {
        .rank = builder->rank,
        .thread = thread,
        .first_call = first_call,
        .call_count = strand->call_count - (strand->is_beyond && strand->is_inside),
        .first_span = COUNTED(&builder->spans, struct timeline_span),
        .span_count = COUNTED(&strand->spans, struct timeline_span),
        .unfinished = strand->is_inside ? first_call + strand->call_count - 1 : TIMELINE_NONE,
        .start = strand->start,
        .end = rank->lane_count++ == 0 || strand->is_inside ? rank->end : strand->time,
    };
    struct timeline_call *calls = BUFFER_ITEMS(&builder->calls, struct timeline_call);
    if (strand->is_inside)
        calls[lane.unfinished].end = rank->end;
    lane.end = MAX(MIN(lane.end, builder->detail_end), lane.start);
    if (lane.call_count > 0)
        lane.end = MAX(lane.end, calls[first_call + lane.call_count - 1].end);

    struct timeline_span *spans = BUFFER_ITEMS(&strand->spans, struct timeline_span);
    for (size_t i = 0; i < lane.span_count; i++)
        lane.end = MAX(lane.end, spans[i].end);
    for (size_t i = 0; i < BUFFER_COUNT(&strand->open_spans, uint32_t); i++)
        spans[BUFFER_ITEMS(&strand->open_spans, uint32_t)[i]].end = lane.end;
    MUST(buffer_append(&builder->spans, strand->spans.data, strand->spans.size));
    *PUSH(&builder->lanes, struct timeline_lane) = lane;
}

void lanes_make(struct builder *builder, int64_t end) {
    if (BUFFER_COUNT(&builder->turns, struct turn) > 1)
        sort_calls(builder);
    const struct strand *strands = BUFFER_ITEMS(&builder->strands, struct strand);
    uint32_t count = COUNTED(&builder->strands, struct strand);
    struct timeline_rank *rank = building_rank(builder);
    rank->end = end;
    for (uint32_t i = 0; i < count; i++) {
        if (strands[i].is_used)
            rank->end = MAX(rank->end, strands[i].time);
    }
    rank->first_lane = COUNTED(&builder->lanes, struct timeline_lane);
    uint32_t call = (uint32_t)builder->first_call;
    for (uint32_t i = 0; i < count; call += strands[i++].call_count) {
        if (strands[i].is_used)
            add_lane(builder, i, call);
    }
    lanes_forget_strands(builder);
}

void lanes_forget_strands(struct builder *builder) {
    BUFFER_EACH (strand, &builder->strands, struct strand) {
        buffer_free(&strand->spans);
        buffer_free(&strand->open_spans);
    }
    buffer_free(&builder->strands);
    buffer_free(&builder->turns);
}
