/* Who waited for whom. A call is idle until the last of those that it needs has begun its part. */
#include <stdlib.h>
#include <string.h>

#include "client/analysis/building/building.h"
#include "client/analysis/guide.h"

enum {
    LARGE = 4096,   /* bytes in a message */
    LOOK_BACK = 16, /* over a late rank's calls, for a wait that made it late */
    LEEWAY = 16,    /* a cause may seem to come after its call, by this part of the call's length */
};

/* A call that was over before the other began did not wait for it. */
static void offer(const struct timeline *timeline, uint32_t index, uint32_t cause,
                  enum wait_kind kind) {
    if (index == TIMELINE_NONE || cause == TIMELINE_NONE)
        return;
    struct timeline_call *call = &timeline->calls[index];
    int64_t came = timeline->calls[cause].start;
    int64_t leeway = kind == WAIT_LATE_RECEIVER ? -1 : (call->end - call->start) / LEEWAY;
    if (came <= call->start || came - call->end > leeway || call->cause == index)
        return;
    if (call->cause != TIMELINE_NONE) {
        int64_t other = timeline->calls[call->cause].start;
        if (came < other || (came == other && kind != WAIT_LATE_SENDER))
            return;
    }
    call->cause = cause;
    timeline->guide->wait_kinds[index] = (uint8_t)kind;
}

static int by_call(const void *key, const void *item) {
    return ASCENDING(*(const uint32_t *)key, ((const struct timeline_repeat *)item)->call);
}

static bool is_run_of_polls(const struct timeline *timeline, uint32_t call) {
    return bsearch(&call, timeline->repeats, timeline->repeat_count, sizeof *timeline->repeats,
                   by_call);
}

/* Polls that found nothing, before the one that did, were waiting for the same thing. Each time
 * that their thread was interrupted, they start a new run. */
static void offer_to_polls(const struct timeline *timeline, uint32_t index, uint32_t cause,
                           enum wait_kind kind) {
    offer(timeline, index, cause, kind);
    if (timeline->repeat_count == 0 || index == TIMELINE_NONE || cause == TIMELINE_NONE)
        return;
    struct timeline_call *calls = timeline->calls;
    uint32_t first = timeline->lanes[timeline_lane_of(timeline, index)].first_call;
    for (uint32_t call = index, passed = 0; call-- > first && passed < LOOK_BACK;) {
        if (calls[call].site != calls[index].site || calls[call].cause != TIMELINE_NONE)
            return;
        if (calls[call].start < calls[cause].start && is_run_of_polls(timeline, call)) {
            calls[call].cause = cause;
            timeline->guide->wait_kinds[call] = (uint8_t)kind;
            passed = 0;
        } else {
            passed++;
        }
    }
}

static bool is_in_probe(const struct timeline *timeline, const struct timeline_message *message) {
    const struct timeline_call *posting = &timeline->calls[message->receive];
    int64_t sent = timeline->calls[message->send].start;
    return posting->start < sent && sent <= posting->end &&
           strstr(timeline_function_name(timeline, posting->site), "probe");
}

/* A large message moves only while its receiver is in MPI, however early the receive was posted. */
static uint32_t receiver_arrival(const struct timeline *timeline,
                                 const struct timeline_message *message) {
    const struct timeline_call *calls = timeline->calls;
    if (message->received == TIMELINE_NONE || message->bytes < LARGE ||
        calls[message->receive].end >= calls[message->send].start)
        return message->receive;
    uint32_t lane = timeline_lane_of(timeline, message->receive);
    if (timeline_lane_of(timeline, message->received) != lane)
        return message->receive;
    return guide_seek(timeline, message->receive, message->received, calls[message->send].start);
}

static void blame_messages(const struct builder *builder) {
    const struct timeline *timeline = builder->timeline;
    for (uint32_t i = 0; i < timeline->message_count; i++) {
        const struct timeline_message *message = &timeline->messages[i];
        guide_expect_message(timeline, i);
        if (message->receive == TIMELINE_NONE)
            continue;
        offer_to_polls(timeline, message->received, message->send, WAIT_LATE_SENDER);
        /* A small send is over whether or not it has been received. */
        (message->bytes < LARGE ? offer : offer_to_polls)(
            timeline, message->sent, receiver_arrival(timeline, message), WAIT_LATE_RECEIVER);
        if (message->receive != message->received && is_in_probe(timeline, message))
            offer(timeline, message->receive, message->send, WAIT_LATE_SENDER);
    }
    BUFFER_EACH (sighting, &builder->sightings, const struct sighting)
        offer_to_polls(timeline, sighting->call, sighting->send, WAIT_LATE_SENDER);
}

static void keep_later(const struct timeline *timeline, uint32_t *last, uint32_t call) {
    if (*last == TIMELINE_NONE || timeline->calls[call].start > timeline->calls[*last].start)
        *last = call;
}

void waits_survey_collectives(const struct timeline *timeline) {
    for (uint32_t i = 0; i < timeline->collective_count; i++)
        timeline->collectives[i].last = TIMELINE_NONE;
    for (uint32_t i = 0; i < timeline->part_count; i++) {
        const struct timeline_part *part = &timeline->parts[i];
        struct timeline_collective *collective = &timeline->collectives[part->collective];
        guide_expect_part(timeline, i);
        keep_later(timeline, &collective->last, part->call);
        if (collective->root != TIMELINE_NONE &&
            collective->root == timeline_rank_of(timeline, part->call))
            collective->root_call = part->call;
    }
}

/* With a root, the others deal only with it, whichever way the data goes. */
static void blame_collectives(const struct timeline *timeline) {
    waits_survey_collectives(timeline);
    for (uint32_t i = 0; i < timeline->part_count; i++) {
        const struct timeline_part *part = &timeline->parts[i];
        const struct timeline_collective *collective = &timeline->collectives[part->collective];
        guide_expect_part(timeline, i);
        bool has_root = collective->flow == FLOW_FROM_ROOT || collective->flow == FLOW_TO_ROOT;
        bool is_other = has_root && part->call != collective->root_call;
        offer_to_polls(timeline, part->done, is_other ? collective->root_call : collective->last,
                       WAIT_COLLECTIVE);
    }
}

/* MPI_Finalize holds every rank until the last has come, so uneven work at the end shows there. */
static void blame_finalize(const struct timeline *timeline) {
    const struct timeline_rank *ranks = timeline->ranks;
    for (uint32_t first = 0, end = 0; first < timeline->rank_count; first = end) {
        uint32_t last = TIMELINE_NONE;
        bool is_any_absent = false;
        for (; end < timeline->rank_count && ranks[end].world == ranks[first].world; end++) {
            if (ranks[end].finalize != TIMELINE_NONE)
                keep_later(timeline, &last, ranks[end].finalize);
            is_any_absent |= ranks[end].finalize == TIMELINE_NONE && !ranks[end].has_totals;
        }
        for (uint32_t i = first; i < end; i++) {
            uint32_t call = ranks[i].finalize;
            if (call != TIMELINE_NONE && is_any_absent && ranks[i].ending == RANK_STOPPED)
                timeline->calls[call].cause = call;
            offer(timeline, call, last, WAIT_COLLECTIVE);
        }
    }
}

/* ---- Passing the blame on */

static bool has_cause(const struct timeline *timeline, uint32_t call) {
    return timeline->calls[call].cause != TIMELINE_NONE && timeline->calls[call].cause != call;
}

/* The call in which the rank that `index` waited for spent most of that time waiting itself. */
static uint32_t find_excuse(const struct timeline *timeline, uint32_t index) {
    const struct timeline_call *calls = timeline->calls;
    uint32_t cause = calls[index].cause;
    int64_t start = calls[index].start;
    int64_t half = (calls[cause].start - start) / 2;
    for (uint32_t call = cause; call > 0 && cause - call < LOOK_BACK;) {
        call--;
        if (calls[call].end - start <= half || calls[call].end > calls[call + 1].start)
            break;
        if (!has_cause(timeline, call) || calls[call].end - calls[call].start <= half)
            continue;
        int64_t idle_end = calls[call].start + timeline_idle(timeline, call);
        if (idle_end - MAX(calls[call].start, start) > half)
            return timeline_lane_of(timeline, call) == timeline_lane_of(timeline, cause)
                       ? call
                       : TIMELINE_NONE;
    }
    return TIMELINE_NONE;
}

/* Follows excuses back to a call that has none. Every wait on the way has the same origin. */
static void find_origins(const struct timeline *timeline) {
    uint32_t *origins = timeline->guide->origins;
    memset(origins, 0xFF, timeline->call_count * sizeof *origins);
    struct buffer chain = {0}; /* uint32_t: calls, each with the next as its excuse */
    for (uint32_t first = 0; first < timeline->call_count; first++) {
        guide_expect_cause(timeline, first);
        if (!has_cause(timeline, first))
            continue;
        uint32_t origin = TIMELINE_NONE;
        uint32_t call = first;
        for (; call != TIMELINE_NONE && origins[call] == TIMELINE_NONE;
             call = find_excuse(timeline, call)) {
            origins[call] = origin = timeline->calls[call].cause;
            *PUSH(&chain, uint32_t) = call;
        }
        for (size_t i = 0; i < BUFFER_COUNT(&chain, uint32_t); i++)
            origins[BUFFER_ITEMS(&chain, uint32_t)[i]] =
                call == TIMELINE_NONE ? origin : origins[call];
        chain.size = 0;
    }
    buffer_free(&chain);
}

void waits_find(const struct builder *builder) {
    const struct timeline *timeline = builder->timeline;
    struct timeline_guide *guide = timeline->guide;
    guide->wait_kinds = must_allocate(timeline->call_count, sizeof *guide->wait_kinds);
    guide->origins = must_allocate(timeline->call_count, sizeof *guide->origins);
    blame_messages(builder);
    blame_collectives(timeline);
    blame_finalize(timeline);
    find_origins(timeline);
}
