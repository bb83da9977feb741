/* Lamport's rule, for what setting clocks leaves wrong: a call that ends before its message
 * was sent is made to end then, and all that follows on its lane moves with it.
 *
 * A lane goes forward until it needs a send whose time is not settled, and that send's lane then
 * goes first. If it is itself waiting, the message cannot have been this receive's. */
#include <stdlib.h>

#include "client/analysis/building/building.h"

/* What was later than `time` on a lane moves by `shift`. */
struct step {
    int64_t time;
    int64_t shift;
};

struct walker {
    uint32_t next; /* the calls before it are settled, and so is its start */
    uint32_t goal;
    bool is_waiting;
    int64_t shift;
    struct buffer steps;
};

struct drift {
    struct builder *builder;
    struct timeline *timeline;
    struct walker *walkers; /* by lane */
    uint32_t *arrivals;     /* by call: a message that it received, or TIMELINE_NONE */
    uint32_t *others;       /* by message: another of the same call's */
    struct buffer stack;    /* uint32_t: lanes, each waiting for the one above */
};

static void move(int64_t *time, int64_t shift) {
    *time = building_bound(*time + shift);
}

static void send_ahead(struct drift *drift, uint32_t lane, uint32_t goal) {
    drift->walkers[lane].goal = goal;
    drift->walkers[lane].is_waiting = true;
    *PUSH(&drift->stack, uint32_t) = lane;
}

/* False if another lane has to go first. */
static bool settle_call(struct drift *drift, uint32_t lane) {
    struct walker *walker = &drift->walkers[lane];
    struct timeline_call *calls = drift->timeline->calls;
    struct timeline_call *call = &calls[walker->next];
    uint32_t *arrival = &drift->arrivals[walker->next];
    for (; *arrival != TIMELINE_NONE; *arrival = drift->others[*arrival]) {
        struct timeline_message *message = &drift->timeline->messages[*arrival];
        uint32_t sender = timeline_lane_of(drift->timeline, message->send);
        if (drift->walkers[sender].next >= message->send) {
            int64_t needed = calls[message->send].start - call->end;
            if (needed > walker->shift) {
                walker->shift = needed;
                *PUSH(&walker->steps, struct step) = (struct step){call->end, needed};
            }
        } else if (drift->walkers[sender].is_waiting) {
            matching_part(drift->builder, message);
        } else {
            send_ahead(drift, sender, message->send);
            return false;
        }
    }
    move(&call->end, walker->shift);
    if (++walker->next < building_end_of(&drift->timeline->lanes[lane]))
        move(&calls[walker->next].start, walker->shift);
    return true;
}

static void walk(struct drift *drift, uint32_t first) {
    send_ahead(drift, first, building_end_of(&drift->timeline->lanes[first]));
    while (drift->stack.size > 0) {
        uint32_t lane = BUFFER_ITEMS(&drift->stack, uint32_t)[COUNTED(&drift->stack, uint32_t) - 1];
        struct walker *walker = &drift->walkers[lane];
        while (walker->next < walker->goal && settle_call(drift, lane))
            continue;
        if (walker->next >= walker->goal) {
            walker->is_waiting = false;
            drift->stack.size -= sizeof lane;
        }
    }
}

static void move_with_calls(const struct walker *walker, int64_t *time) {
    const struct step *steps = BUFFER_ITEMS(&walker->steps, struct step);
    size_t passed = SEEK(i, 0, BUFFER_COUNT(&walker->steps, struct step), steps[i].time <= *time);
    if (passed > 0)
        move(time, steps[passed - 1].shift);
}

static void finish_lane(struct timeline *timeline, uint32_t index, struct walker *walker) {
    struct timeline_lane *lane = &timeline->lanes[index];
    struct timeline_rank *rank = &timeline->ranks[lane->rank];
    for (uint32_t i = lane->first_span; i < lane->first_span + lane->span_count; i++) {
        move_with_calls(walker, &timeline->spans[i].start);
        move_with_calls(walker, &timeline->spans[i].end);
    }
    move_with_calls(walker, &lane->end);
    if (index == rank->first_lane && walker->shift > 0)
        move(&rank->end, walker->shift);
    timeline->largest_repair = MAX(timeline->largest_repair, rank->shift + walker->shift);
    buffer_free(&walker->steps);
}

void drift_repair(struct builder *builder) {
    struct timeline *timeline = builder->timeline;
    struct drift drift = {
        .builder = builder,
        .timeline = timeline,
        .walkers = must_allocate(timeline->lane_count, sizeof *drift.walkers),
        .arrivals = must_allocate(timeline->call_count, sizeof *drift.arrivals),
        .others = must_allocate(timeline->message_count, sizeof *drift.others),
    };
    for (uint32_t i = 0; i < timeline->call_count; i++)
        drift.arrivals[i] = TIMELINE_NONE;
    for (uint32_t i = 0; i < timeline->message_count; i++) {
        uint32_t call = timeline->messages[i].received;
        if (call != TIMELINE_NONE) {
            drift.others[i] = drift.arrivals[call];
            drift.arrivals[call] = i;
        }
    }
    for (uint32_t i = 0; i < timeline->lane_count; i++)
        drift.walkers[i].next = timeline->lanes[i].first_call;
    for (uint32_t i = 0; i < timeline->lane_count; i++)
        walk(&drift, i);
    for (uint32_t i = 0; i < timeline->lane_count; i++)
        finish_lane(timeline, i, &drift.walkers[i]);
    free(drift.walkers);
    free(drift.arrivals);
    free(drift.others);
    buffer_free(&drift.stack);
}
