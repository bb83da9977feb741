#include "client/analysis/breakdown.h"

#include <stdlib.h>
#include <string.h>

#include "client/analysis/guide.h"
#include "client/analysis/lookup.h"
#include "common/macros.h"

/* Adds up ranks one after another, so that a share costs nothing for the ranks that have none. */
struct meter {
    struct breakdown_calls sum;
    uint32_t rank_count; /* that have any */
    uint32_t rank;
    int64_t time; /* that rank's so far */
};

struct wait_meter {
    struct breakdown_wait key;
    struct meter meter;
};

struct count {
    const struct timeline *timeline;
    struct window window;
    struct breakdown *breakdown;
    struct meter *functions;
    struct meter *sites;
    struct meter *phases;
    struct buffer waits; /* struct wait_meter */
    struct lookup waits_by_key;
};

static void close_rank(struct meter *meter) {
    struct share *share = &meter->sum.time;
    share->total += meter->time;
    if (meter->rank_count == 1 || meter->time < share->least)
        share->least = meter->time;
    if (meter->rank_count == 1 || meter->time > share->most) {
        share->most = meter->time;
        share->most_rank = meter->rank;
    }
}

static void measure(struct meter *meter, uint32_t rank, uint64_t calls, int64_t time,
                    int64_t idle) {
    if (meter->rank_count == 0 || meter->rank != rank) {
        close_rank(meter);
        meter->rank_count++;
        meter->rank = rank;
        meter->time = 0;
    }
    meter->sum.count += calls;
    meter->sum.idle += idle;
    meter->time += time;
}

static int by_time(const void *left, const void *right) {
    const struct breakdown_calls *a = left;
    const struct breakdown_calls *b = right;
    return ASCENDING(b->time.total, a->time.total) ?: ASCENDING(a->index, b->index);
}

/* Frees the meters. */
static struct breakdown_calls *read_meters(const struct timeline *timeline, struct meter *meters,
                                           uint32_t count, size_t *used) {
    struct breakdown_calls *rows = must_allocate(count, sizeof *rows);
    for (uint32_t i = 0; i < count; i++) {
        if (meters[i].rank_count == 0)
            continue;
        close_rank(&meters[i]);
        if (meters[i].rank_count < timeline->rank_count)
            meters[i].sum.time.least = 0;
        meters[i].sum.index = i;
        rows[(*used)++] = meters[i].sum;
    }
    SORT(rows, *used, by_time);
    free(meters);
    return rows;
}

static int64_t overlap(struct window window, int64_t start, int64_t end) {
    start = MAX(start, window.start);
    end = MIN(end, window.end);
    return end > start ? end - start : 0;
}

/* ---- Calls */

/* Returns the kind of its function. */
static enum function_kind count_site(struct count *count, uint32_t rank, uint32_t site,
                                     uint64_t calls, int64_t time, int64_t idle) {
    uint32_t function = count->timeline->sites[site].function;
    enum function_kind kind = count->timeline->functions[function].kind;
    measure(&count->sites[site], rank, calls, time, idle);
    measure(&count->functions[function], rank, calls, time, idle);
    count->breakdown->call_count += calls;
    count->breakdown->startup += kind == FUNCTION_STARTUP ? time - idle : 0;
    return kind;
}

static void count_wait(struct count *count, uint32_t rank, uint32_t call, bool is_begun,
                       int64_t idle) {
    const struct timeline *timeline = count->timeline;
    uint32_t culprit = timeline_culprit(timeline, call);
    struct breakdown_wait key = {
        .kind = timeline_wait_kind(timeline, call),
        .site = timeline->calls[call].site,
        .culprit = timeline_rank_of(timeline, culprit),
        .culprit_site = timeline->calls[culprit].site,
    };
    uint32_t *index = lookup_place(&count->waits_by_key, lookup_pair(key.site, key.culprit_site),
                                   lookup_pair(key.culprit, key.kind));
    if (*index == TIMELINE_NONE) {
        *index = (uint32_t)BUFFER_COUNT(&count->waits, struct wait_meter);
        *PUSH(&count->waits, struct wait_meter) = (struct wait_meter){.key = key};
    }
    measure(&BUFFER_ITEMS(&count->waits, struct wait_meter)[*index].meter, rank, is_begun, idle, 0);
    count->breakdown->blame[key.culprit] += idle;
}

/* The first of the repeats that is of this call or a later one. */
static uint32_t seek_repeat(const struct timeline *timeline, uint32_t call) {
    return SEEK(i, 0, timeline->repeat_count, timeline->repeats[i].call < call);
}

static uint64_t take_repeats(const struct timeline *timeline, uint32_t call, uint32_t *repeat) {
    bool is_repeated = *repeat < timeline->repeat_count && timeline->repeats[*repeat].call == call;
    return is_repeated ? timeline->repeats[(*repeat)++].count : 1;
}

static void count_calls(struct count *count, uint32_t index) {
    const struct timeline *timeline = count->timeline;
    const struct timeline_lane *lane = &timeline->lanes[index];
    struct window window = count->window;
    uint32_t first = timeline_seek(timeline, index, window.start);
    uint32_t repeat = seek_repeat(timeline, first);
    for (uint32_t i = first; i < lane->first_call + lane->call_count; i++) {
        const struct timeline_call *call = &timeline->calls[i];
        if (call->start >= window.end)
            break;
        guide_expect_cause(timeline, i);
        uint64_t calls = take_repeats(timeline, i, &repeat);
        bool is_begun = call->start >= window.start;
        int64_t time = overlap(window, call->start, call->end);
        int64_t idle = overlap(window, call->start, call->start + timeline_idle(timeline, i));
        if (is_begun || time > 0)
            count_site(count, lane->rank, call->site, is_begun ? calls : 0, time, idle);
        if (idle > 0 && call->cause != i)
            count_wait(count, lane->rank, i, is_begun, idle);
    }
}

static void count_phases(struct count *count, uint32_t index, int64_t *open_until) {
    const struct timeline *timeline = count->timeline;
    const struct timeline_lane *lane = &timeline->lanes[index];
    uint32_t end = lane->first_span + lane->span_count;
    for (uint32_t i = lane->first_span; i < end; i++)
        open_until[timeline->spans[i].phase] = INT64_MIN;
    for (uint32_t i = lane->first_span; i < end; i++) {
        const struct timeline_span *span = &timeline->spans[i];
        /* Time in a phase within itself is already counted. */
        struct window part = {MAX(MAX(span->start, open_until[span->phase]), count->window.start),
                              MIN(span->end, count->window.end)};
        bool is_begun = window_holds(count->window, span->start);
        open_until[span->phase] = MAX(open_until[span->phase], span->end);
        if (!is_begun && part.start >= part.end)
            continue;
        struct usage usage = timeline_usage(timeline, index, part);
        int64_t mpi = usage.overhead + usage.idle + usage.io;
        measure(&count->phases[span->phase], lane->rank, is_begun, usage.busy + mpi, usage.idle);
        count->phases[span->phase].sum.mpi += mpi;
    }
}

/* ---- Totals */

/* It comes out of what was taken to be busy. */
static void count_total(struct count *count, struct timeline_total total, int64_t idle,
                        struct usage *beyond) {
    enum function_kind kind =
        count_site(count, total.rank, total.site, total.count, total.time, idle);
    *(kind == FUNCTION_IO ? &beyond->io : &beyond->overhead) += total.time - idle;
    beyond->idle += idle;
    beyond->busy -= MIN(beyond->busy, total.time);
}

static void add_usage(struct usage *sum, struct usage usage) {
    *sum = (struct usage){sum->busy + usage.busy, sum->overhead + usage.overhead,
                          sum->idle + usage.idle, sum->io + usage.io};
}

/* The first of the totals that is of this rank, whose others follow it. */
static uint32_t *index_totals(const struct timeline *timeline, const struct timeline_total *totals,
                              uint32_t count) {
    uint32_t *firsts = must_allocate(timeline->rank_count, sizeof *firsts);
    for (uint32_t i = count; i-- > 0;)
        firsts[totals[i].rank] = i;
    return firsts;
}

static void count_totals(struct count *count, uint32_t index, uint32_t first,
                         uint32_t first_phase) {
    const struct timeline *timeline = count->timeline;
    const struct timeline_rank *rank = &timeline->ranks[index];
    struct usage beyond = {.busy = rank->end - timeline->lanes[rank->first_lane].end};
    for (uint32_t i = first; i < timeline->total_count && timeline->totals[i].rank == index; i++)
        count_total(count, timeline->totals[i], 0, &beyond);
    for (uint32_t i = rank->first_lane; i < rank->first_lane + rank->lane_count; i++) {
        uint32_t last = timeline->lanes[i].unfinished;
        if (last != timeline->lanes[i].first_call + timeline->lanes[i].call_count)
            continue;
        const struct timeline_call *call = &timeline->calls[last];
        uint32_t repeat = seek_repeat(timeline, last);
        struct timeline_total total = {index, call->site, take_repeats(timeline, last, &repeat),
                                       call->end - call->start};
        count_total(count, total, timeline_idle(timeline, last), &beyond);
    }
    add_usage(&count->breakdown->ranks[index], beyond);
    const struct timeline_total *phases = timeline->phase_totals;
    for (uint32_t i = first_phase; i < timeline->phase_total_count && phases[i].rank == index; i++)
        measure(&count->phases[phases[i].site], index, phases[i].count, phases[i].time, 0);
}

static void count_ranks(struct count *count) {
    const struct timeline *timeline = count->timeline;
    struct breakdown *breakdown = count->breakdown;
    uint32_t *totals = index_totals(timeline, timeline->totals, timeline->total_count);
    uint32_t *phases = index_totals(timeline, timeline->phase_totals, timeline->phase_total_count);
    int64_t *open_until = must_allocate(timeline->phase_count, sizeof *open_until);
    for (uint32_t i = 0; i < timeline->rank_count; i++) {
        const struct timeline_rank *rank = &timeline->ranks[i];
        for (uint32_t lane = rank->first_lane; lane < rank->first_lane + rank->lane_count; lane++) {
            add_usage(&breakdown->ranks[i], timeline_usage(timeline, lane, count->window));
            count_calls(count, lane);
            count_phases(count, lane, open_until);
        }
        if (rank->has_totals && window_is_whole(count->window))
            count_totals(count, i, totals[i], phases[i]);
        add_usage(&breakdown->total, breakdown->ranks[i]);
    }
    free(totals);
    free(phases);
    free(open_until);
}

static int by_wait(const void *left, const void *right) {
    const struct breakdown_wait *a = left;
    const struct breakdown_wait *b = right;
    return ASCENDING(b->time, a->time) ?: ASCENDING(a->culprit, b->culprit) ?: ASCENDING(a->site, b->site);
}

static void read_waits(struct count *count) {
    struct breakdown *breakdown = count->breakdown;
    breakdown->wait_count = BUFFER_COUNT(&count->waits, struct wait_meter);
    breakdown->waits = must_allocate(breakdown->wait_count, sizeof *breakdown->waits);
    for (size_t i = 0; i < breakdown->wait_count; i++) {
        struct wait_meter *known = &BUFFER_ITEMS(&count->waits, struct wait_meter)[i];
        close_rank(&known->meter);
        struct breakdown_wait *wait = &breakdown->waits[i];
        *wait = known->key;
        wait->victim = known->meter.sum.time.most_rank;
        wait->count = known->meter.sum.count;
        wait->time = known->meter.sum.time.total;
    }
    SORT(breakdown->waits, breakdown->wait_count, by_wait);
    buffer_free(&count->waits);
    lookup_free(&count->waits_by_key);
}

struct breakdown *breakdown_new(const struct timeline *timeline, struct window window) {
    struct breakdown *breakdown = NEW(struct breakdown);
    breakdown->ranks = must_allocate(timeline->rank_count, sizeof *breakdown->ranks);
    breakdown->blame = must_allocate(timeline->rank_count, sizeof *breakdown->blame);
    struct count count = {
        .timeline = timeline,
        .window = window,
        .breakdown = breakdown,
        .functions = must_allocate(timeline->function_count, sizeof *count.functions),
        .sites = must_allocate(timeline->site_count, sizeof *count.sites),
        .phases = must_allocate(timeline->phase_count, sizeof *count.phases),
    };
    count_ranks(&count);
    breakdown->functions = read_meters(timeline, count.functions, timeline->function_count,
                                       &breakdown->function_count);
    breakdown->sites =
        read_meters(timeline, count.sites, timeline->site_count, &breakdown->site_count);
    breakdown->phases =
        read_meters(timeline, count.phases, timeline->phase_count, &breakdown->phase_count);
    read_waits(&count);
    breakdown_count_messages(breakdown, timeline, window);
    return breakdown;
}

void breakdown_free(struct breakdown *breakdown) {
    if (!breakdown)
        return;
    free(breakdown->ranks);
    free(breakdown->blame);
    free(breakdown->functions);
    free(breakdown->sites);
    free(breakdown->phases);
    free(breakdown->waits);
    free(breakdown->matrix);
    free(breakdown);
}
