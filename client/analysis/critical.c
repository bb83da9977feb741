#include "client/analysis/critical.h"

#include <stdlib.h>

#include "client/analysis/lookup.h"
#include "common/macros.h"

struct walk {
    const struct timeline *timeline;
    struct critical *critical;
    uint32_t *unseen; /* by lane: the calls from here on have been passed, so none is met twice */
    struct buffer legs;
    struct buffer shares; /* struct critical_site, for each site and rank */
    struct lookup shares_by_key;
};

static void charge(struct walk *walk, uint32_t lane, uint32_t site, int64_t busy, int64_t mpi) {
    if (busy == 0 && mpi == 0)
        return;
    uint32_t rank = walk->timeline->lanes[lane].rank;
    struct critical_site *share =
        lookup_item(lookup_place(&walk->shares_by_key, site, rank), &walk->shares,
                    &(struct critical_site){site, rank, 0, 0}, sizeof *share);
    share->busy += busy;
    share->mpi += mpi;
    walk->critical->ranks[rank] += busy + mpi;
    walk->critical->busy += busy;
    walk->critical->length += busy + mpi;
}

/* Goes back along a lane from *time, just before the call `from`, as far as a wait. Returns what
 * was waited for, or TIMELINE_NONE at the lane's start. */
static uint32_t go_back(struct walk *walk, uint32_t lane, uint32_t from, int64_t *time) {
    const struct timeline *timeline = walk->timeline;
    const struct timeline_lane *known = &timeline->lanes[lane];
    uint32_t site =
        from < known->first_call + known->call_count ? timeline->calls[from].site : TIMELINE_NONE;
    uint32_t *index = &walk->unseen[lane];
    for (*index = MIN(*index, from); *index > known->first_call;) {
        const struct timeline_call *call = &timeline->calls[--*index];
        if (call->start >= *time && call->end > *time)
            continue;
        int64_t end = MIN(call->end, *time);
        charge(walk, lane, site, *time - end, 0);
        site = call->site;
        bool has_waited = call->cause != TIMELINE_NONE && call->cause != *index;
        *time = MIN(call->start + (has_waited ? timeline_idle(timeline, *index) : 0), end);
        charge(walk, lane, site, 0, end - *time);
        if (has_waited)
            return call->cause;
    }
    int64_t start = MIN(known->start, *time);
    charge(walk, lane, site, *time - start, 0);
    *time = start;
    return TIMELINE_NONE;
}

/* A lane that ends by waiting in vain did its last work when that wait began. */
static int64_t last_work(const struct timeline *timeline, const struct timeline_lane *lane) {
    uint32_t last = lane->unfinished;
    if (last != TIMELINE_NONE && timeline->calls[last].cause == last)
        return MIN(timeline->calls[last].start, lane->end);
    return lane->end;
}

static void follow(struct walk *walk) {
    const struct timeline *timeline = walk->timeline;
    uint32_t lane = 0;
    for (uint32_t i = 0; i < timeline->lane_count; i++) {
        walk->unseen[i] = timeline->lanes[i].first_call + timeline->lanes[i].call_count;
        if (last_work(timeline, &timeline->lanes[i]) > last_work(timeline, &timeline->lanes[lane]))
            lane = i;
    }
    int64_t time = last_work(timeline, &timeline->lanes[lane]);
    for (uint32_t from = walk->unseen[lane];; lane = timeline_lane_of(timeline, from)) {
        int64_t end = time;
        from = go_back(walk, lane, from, &time);
        if (time < end)
            *PUSH(&walk->legs, struct critical_leg) = (struct critical_leg){time, end, lane};
        if (from == TIMELINE_NONE)
            return;
    }
}

static int by_time(const void *left, const void *right) {
    const struct critical_site *a = left;
    const struct critical_site *b = right;
    return ASCENDING(b->busy + b->mpi, a->busy + a->mpi) ?: ASCENDING(a->rank, b->rank);
}

static int by_site(const void *left, const void *right) {
    const struct critical_site *a = left;
    const struct critical_site *b = right;
    return ASCENDING(a->site, b->site) ?: by_time(left, right);
}

static void merge_ranks(struct critical *critical, struct critical_site *shares, size_t count) {
    SORT(shares, count, by_site);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || shares[kept - 1].site != shares[i].site) {
            shares[kept++] = shares[i];
        } else {
            shares[kept - 1].busy += shares[i].busy;
            shares[kept - 1].mpi += shares[i].mpi;
        }
    }
    SORT(shares, kept, by_time);
    critical->sites = shares;
    critical->site_count = kept;
}

struct critical *critical_new(const struct timeline *timeline) {
    struct critical *critical = NEW(struct critical);
    critical->ranks = must_allocate(timeline->rank_count, sizeof *critical->ranks);
    struct walk walk = {.timeline = timeline,
                        .critical = critical,
                        .unseen = must_allocate(timeline->lane_count, sizeof *walk.unseen)};
    if (timeline->lane_count > 0)
        follow(&walk);
    struct critical_leg *legs = critical->legs = BUFFER_ITEMS(&walk.legs, struct critical_leg);
    size_t count = critical->leg_count = BUFFER_COUNT(&walk.legs, struct critical_leg);
    for (size_t i = 0; i < count / 2; i++) {
        struct critical_leg leg = legs[i];
        legs[i] = legs[count - 1 - i];
        legs[count - 1 - i] = leg;
    }
    merge_ranks(critical, BUFFER_ITEMS(&walk.shares, struct critical_site),
                BUFFER_COUNT(&walk.shares, struct critical_site));
    lookup_free(&walk.shares_by_key);
    free(walk.unseen);
    return critical;
}

void critical_free(struct critical *critical) {
    if (!critical)
        return;
    free(critical->ranks);
    free(critical->legs);
    free(critical->sites);
    free(critical);
}
