/* What matters most in a trace, in plain words. A weight is a share of all the ranks' time. */
#include <stdlib.h>

#include "client/analysis/lookup.h"
#include "client/analysis/mpi/ranks.h"
#include "client/analysis/mpi/section.h"
#include "common/macros.h"

enum {
    MOST_WAITS = 2,  /* of each kind */
    SMALL_CLASS = 8, /* messages under 256 bytes */
    MANY_MESSAGES = 10000,
};

#define LONG_WAIT INT64_C(1000000000)
#define TIME_SLICE INT64_C(1000000)
#define CRAWL 0.05 /* bytes in a nanosecond, which any cluster's network beats */
#define NOTICEABLE 0.01
#define UNEVEN 1.15 /* the busiest rank's work, against the mean */

static struct call_name call_name(const struct timeline *timeline, uint32_t site) {
    return timeline_call_name(timeline, site, " at ");
}

static double weight_of(const struct analysis *analysis, int64_t time) {
    return mpi_whole(analysis) > 0 ? (double)time / mpi_whole(analysis) : 0;
}

static struct figure share_of(const struct analysis *analysis, int64_t time) {
    return figure_percent((double)time, mpi_whole(analysis));
}

/* ---- Faults */

/* The end of a chain of ranks that each wait for the next, or TIMELINE_NONE. */
static uint32_t follow_waiting(const struct hang *hang, uint32_t rank, uint32_t *ends) {
    uint32_t end = rank;
    uint32_t steps = 0;
    for (; hang->ranks[end].awaited != TIMELINE_NONE && !ends[end] && steps <= hang->blocked_count;
         steps++)
        end = hang->ranks[end].awaited;
    end = ends[end] ? ends[end] - 1 : end;
    for (; steps-- > 0; rank = hang->ranks[rank].awaited)
        ends[rank] = end + 1;
    return hang->ranks[end].awaited == TIMELINE_NONE ? end : TIMELINE_NONE;
}

/* No deadlock, but ranks have long been waiting, in the end, for one that has not come. */
static void find_straggler(const struct analysis *analysis, struct findings *findings) {
    const struct timeline *timeline = analysis->timeline;
    const struct hang *hang = analysis->hang;
    uint32_t *ends = must_allocate(timeline->rank_count, sizeof *ends); /* each plus one */
    uint32_t straggler = TIMELINE_NONE;
    struct idset waiting = {0};
    int64_t longest = 0;
    for (uint32_t i = 0; i < timeline->rank_count; i++) {
        if (hang->ranks[i].awaited == TIMELINE_NONE)
            continue;
        uint32_t end = follow_waiting(hang, i, ends);
        straggler = straggler == TIMELINE_NONE ? end : straggler;
        if (end != straggler || end == TIMELINE_NONE)
            continue;
        const struct timeline_call *call = &timeline->calls[hang->ranks[i].call];
        longest = MAX(longest, call->end - call->start);
        MUST(idset_add(&waiting, i, i));
    }
    if (!idset_is_empty(&waiting) && longest >= MIN(LONG_WAIT, timeline->duration / 4)) {
        char *ranks = ranks_phrase(timeline, &waiting);
        struct buffer where = {0};
        hang_describe_rank(timeline, hang, straggler, &where);
        findings_add(findings, "stalled", FINDING_FATAL,
                     "Where the trace ends, rank %u is holding up %s. It is %s.", straggler, ranks,
                     (const char *)where.data);
        buffer_free(&where);
        free(ranks);
    }
    idset_free(&waiting);
    free(ends);
}

static void find_hang(const struct analysis *analysis, struct findings *findings) {
    struct buffer words = {0};
    if (hang_describe(analysis->timeline, analysis->hang, &words))
        findings_add(findings, "deadlock", FINDING_FATAL, "%s", (const char *)words.data);
    else
        find_straggler(analysis, findings);
    buffer_free(&words);
}

static void find_unmatched(const struct analysis *analysis, struct findings *findings) {
    uint64_t counts[] = {analysis->breakdown->unreceived, analysis->breakdown->strays};
    struct buffer list = {0};
    if (counts[0] + counts[1] > 0)
        mpi_list_unmatched(analysis->timeline, &list);
    BUFFER_EACH (row, &list, const struct unmatched) {
        uint64_t count = counts[row->is_stray];
        counts[row->is_stray] = 0;
        if (count == 0)
            continue;
        static const char *const troubles[2][2] = {
            {"message was never received:", "messages were never received, such as"},
            {"receive has no matching send:", "receives have no matching send, such as"}};
        findings_add(
            findings, row->is_stray ? "stray-receive" : "unreceived", FINDING_FAULT,
            "%s %s the one from rank %s to rank %u with tag %s, by %s.", figure_count(count).text,
            troubles[row->is_stray][count > 1], mpi_number_or_any((int32_t)row->from).text, row->to,
            mpi_number_or_any(row->tag).text, call_name(analysis->timeline, row->site).text);
    }
    buffer_free(&list);
}

/* ---- Waits */

/* All the waiting of one kind for one site, whichever rank was late to it. */
struct delay {
    const struct breakdown_wait *worst;
    int64_t time;
    int64_t by_culprit; /* of that, for the worst's culprit */
};

static int by_time(const void *left, const void *right) {
    const struct delay *a = left;
    const struct delay *b = right;
    return ASCENDING(b->time, a->time) ?: ASCENDING(a->worst, b->worst);
}

static void tell_delay(const struct analysis *analysis, const struct delay *delay,
                       struct findings *findings) {
    static const struct {
        const char *kind;
        const char *lateness;
    } manners[] = {
        [WAIT_LATE_SENDER] = {"late-sender", "Late sender"},
        [WAIT_LATE_RECEIVER] = {"late-receiver", "Late receiver"},
        [WAIT_COLLECTIVE] = {"collective-wait", "Wait at a collective"},
    };
    const struct timeline *timeline = analysis->timeline;
    const struct breakdown_wait *worst = delay->worst;
    struct buffer text = {0};
    MUST(buffer_format(&text, "%s: %s of all time (%s) goes in waiting for ",
                       manners[worst->kind].lateness, share_of(analysis, delay->time).text,
                       figure_time(delay->time).text));
    /* With two ranks that take turns, each has half of the blame and neither is the cause. */
    bool is_one = (double)delay->by_culprit > 0.7 * (double)delay->time;
    MUST(is_one ? buffer_format(&text, "rank %u", worst->culprit)
                : buffer_format(&text, "one rank or another"));
    MUST(buffer_format(&text, " to reach %s.", call_name(timeline, worst->culprit_site).text));
    if (!is_one)
        MUST(buffer_format(&text, " Rank %u causes %s of that.", worst->culprit,
                           figure_percent((double)delay->by_culprit, (double)delay->time).text));
    else if (worst->site != worst->culprit_site)
        MUST(buffer_format(&text, " Rank %u waits longest, in %s.", worst->victim,
                           call_name(timeline, worst->site).text));
    findings_add(findings, manners[worst->kind].kind, weight_of(analysis, delay->time), "%s",
                 (const char *)text.data);
    buffer_free(&text);
}

static void find_delays(const struct analysis *analysis, struct findings *findings) {
    const struct breakdown *breakdown = analysis->breakdown;
    const struct timeline *timeline = analysis->timeline;
    struct lookup known = {0};
    struct buffer list = {0};
    for (size_t i = 0; i < breakdown->wait_count; i++) {
        const struct breakdown_wait *wait = &breakdown->waits[i];
        struct delay *delay = lookup_item(lookup_place(&known, wait->culprit_site, 0), &list,
                                          &(struct delay){.worst = wait}, sizeof *delay);
        /* Waits at a collective that go back to a late message are told as that message's. */
        uint32_t function = timeline->sites[wait->culprit_site].function;
        if (delay->worst->kind == WAIT_COLLECTIVE && wait->kind != WAIT_COLLECTIVE &&
            wait->culprit == delay->worst->culprit &&
            timeline->functions[function].kind == FUNCTION_POINT)
            delay->worst = wait;
        delay->time += wait->time;
        delay->by_culprit += wait->culprit == delay->worst->culprit ? wait->time : 0;
    }
    struct delay *delays = BUFFER_ITEMS(&list, struct delay);
    size_t count = BUFFER_COUNT(&list, struct delay);
    SORT(delays, count, by_time);
    unsigned told[WAIT_COLLECTIVE + 1] = {0};
    for (size_t i = 0; i < count && weight_of(analysis, delays[i].time) >= NOTICEABLE; i++) {
        if (told[delays[i].worst->kind]++ < MOST_WAITS)
            tell_delay(analysis, &delays[i], findings);
    }
    buffer_free(&list);
    lookup_free(&known);
}

/* ---- The rest of the time */

static void find_imbalance(const struct analysis *analysis, struct findings *findings) {
    const struct timeline *timeline = analysis->timeline;
    const struct breakdown *breakdown = analysis->breakdown;
    uint32_t busiest = 0;
    for (uint32_t i = 0; i < timeline->rank_count; i++) {
        /* Ranks that ended early, or are of another program, cannot be compared. */
        if (timeline->ranks[i].world != 0 ||
            (timeline->ranks[i].ending != RANK_FINISHED && !timeline->ranks[i].is_running))
            return;
        if (breakdown->ranks[i].busy > breakdown->ranks[busiest].busy)
            busiest = i;
    }
    int64_t most = breakdown->ranks[busiest].busy;
    int64_t mean = breakdown->total.busy / MAX(timeline->rank_count, 1);
    double weight = weight_of(analysis, most - mean) * timeline->rank_count;
    /* It goes after the waits that it causes, which say where to look. */
    if ((double)most > UNEVEN * (double)mean && weight >= FINDING_SLIGHT)
        findings_add(
            findings, "imbalance", MAX(weight / 2, FINDING_SLIGHT),
            "Work is uneven: rank %u computes for %s, against a mean of %s. Sharing it out "
            "could save up to %s.",
            busiest, figure_time(most).text, figure_time(mean).text, figure_time(most - mean).text);
}

static const struct breakdown_calls *costliest_site(const struct analysis *analysis, bool of_io) {
    const struct timeline *timeline = analysis->timeline;
    const struct breakdown_calls *worst = NULL;
    for (size_t i = 0; i < analysis->breakdown->site_count; i++) {
        const struct breakdown_calls *site = &analysis->breakdown->sites[i];
        enum function_kind kind = timeline->functions[timeline->sites[site->index].function].kind;
        if (kind != FUNCTION_STARTUP && (kind == FUNCTION_IO) == of_io &&
            (!worst || site->time.total - site->idle > worst->time.total - worst->idle))
            worst = site;
    }
    return worst;
}

/* Of MPI's own `time`, when its costliest call averages `each`. */
static const char *explain_cost(const struct analysis *analysis, int64_t time,
                                const struct breakdown_calls *site, int64_t each) {
    const struct timeline *timeline = analysis->timeline;
    const struct breakdown *breakdown = analysis->breakdown;
    uint64_t small = 0;
    for (size_t i = 0; i <= SMALL_CLASS; i++)
        small += breakdown->sizes[i];
    if (timeline->functions[timeline->sites[site->index].function].kind == FUNCTION_POINT &&
        timeline->total_count == 0 && timeline->part_count < timeline->message_count &&
        each >= TIME_SLICE && (double)breakdown->message_bytes < CRAWL * (double)time)
        return " That is very slow for such messages: see whether ranks share cores with other "
               "work.";
    if (small >= MANY_MESSAGES && small > breakdown->message_count / 2)
        return " Most messages are under 256 bytes: fewer and larger would cost less.";
    return "";
}

static void find_cost(const struct analysis *analysis, bool of_io, struct findings *findings) {
    const struct breakdown *breakdown = analysis->breakdown;
    int64_t time = of_io ? breakdown->total.io : breakdown->total.overhead - breakdown->startup;
    const struct breakdown_calls *site = costliest_site(analysis, of_io);
    if (!site || site->count == 0 || weight_of(analysis, time) < FINDING_SLIGHT)
        return;
    int64_t own = site->time.total - site->idle;
    int64_t each = (int64_t)((uint64_t)own / site->count);
    findings_add(findings, of_io ? "mpi-io" : "mpi-overhead", weight_of(analysis, time),
                 "%s takes %s of all time%s. The costliest call, %s, has %s and averages %s.%s",
                 of_io ? "MPI-IO" : "MPI itself", share_of(analysis, time).text,
                 analysis->timeline->total_count ? "" : ", apart from waiting",
                 call_name(analysis->timeline, site->index).text, share_of(analysis, own).text,
                 figure_time(each).text, of_io ? "" : explain_cost(analysis, time, site, each));
}

static void find_balance(const struct analysis *analysis, struct findings *findings) {
    const struct breakdown *breakdown = analysis->breakdown;
    if (weight_of(analysis, breakdown->startup) > 0.5)
        findings_add(findings, "startup", FINDING_SLIGHT,
                     "The run is too short to tell much: MPI_Init and MPI_Finalize take %s of it.",
                     share_of(analysis, breakdown->startup).text);
    else if (weight_of(analysis, breakdown->total.busy + breakdown->startup) > 0.85)
        findings_add(findings, "compute-bound", FINDING_SLIGHT,
                     "Communication costs little: the ranks compute for %s of their time.%s",
                     share_of(analysis, breakdown->total.busy).text,
                     analysis->job && !analysis->is_profiled ? " --profile would show where." : "");
    else
        findings_add(findings, "split", 0,
                     "The ranks compute for %s of their time, and wait for %s.",
                     share_of(analysis, breakdown->total.busy).text,
                     share_of(analysis, breakdown->total.idle).text);
}

void mpi_find(const struct analysis *analysis, struct findings *findings) {
    if (!analysis->timeline)
        return;
    find_hang(analysis, findings);
    find_unmatched(analysis, findings);
    find_delays(analysis, findings);
    /* A hung run's time is mostly the hang's. */
    if (analysis->hang->stuck_count > 0 || mpi_whole(analysis) <= 0)
        return;
    find_imbalance(analysis, findings);
    find_cost(analysis, false, findings);
    find_cost(analysis, true, findings);
    find_balance(analysis, findings);
}
