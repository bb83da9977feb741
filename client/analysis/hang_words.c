#include <string.h>

#include "client/analysis/figure.h"
#include "client/analysis/hang.h"
#include "common/memory.h"

enum {
    LONGEST_CYCLE = 4 /* that is told in full */
};

static void describe_peer(const struct timeline_pending *pending, struct buffer *text) {
    MUST(pending->peer == TIMELINE_ANY ? buffer_format(text, "any rank")
                                       : buffer_format(text, "rank %d", pending->peer));
}

static void describe_tag(const struct timeline *timeline, const struct timeline_pending *pending,
                         struct buffer *text) {
    MUST(pending->tag == TIMELINE_ANY ? buffer_format(text, "any tag")
                                      : buffer_format(text, "tag %d", pending->tag));
    const char *name = timeline->communicators[pending->communicator].name;
    if (*name && strcmp(name, "MPI_COMM_WORLD") != 0)
        MUST(buffer_format(text, " on %s", name));
}

static void describe_site(const struct timeline *timeline, uint32_t site, struct buffer *text) {
    MUST(buffer_format(text, "%s", timeline_call_name(timeline, site, " at ").text));
}

void hang_describe_pending(const struct timeline *timeline, uint32_t index, struct buffer *text) {
    const struct timeline_pending *pending = &timeline->pendings[index];
    bool is_send = pending->operation == OPERATION_SEND;
    if (!is_send && pending->operation != OPERATION_RECEIVE) {
        describe_site(timeline, pending->site, text);
        return;
    }
    MUST(buffer_format(text, "%s ", is_send ? "send to" : "receive from"));
    describe_peer(pending, text);
    MUST(buffer_format(text, ", "));
    describe_tag(timeline, pending, text);
    if (is_send)
        MUST(buffer_format(text, ", %s", figure_bytes(pending->bytes).text));
    if (timeline_has_place(timeline, pending->site))
        MUST(buffer_format(text, ", posted at %s", timeline_place(timeline, pending->site).text));
}

void hang_describe_need(const struct timeline *timeline, const struct hang_rank *rank,
                        struct buffer *text) {
    const struct timeline_pending *pending = &timeline->pendings[rank->pending];
    if (pending->operation == OPERATION_COLLECTIVE) {
        MUST(buffer_format(text, "rank %u to join", rank->awaited));
        if (pending->site != timeline->calls[rank->call].site)
            MUST(buffer_format(text, " %s", timeline_function_name(timeline, pending->site)));
        return;
    }
    describe_peer(pending, text);
    MUST(
        buffer_format(text, " to %s (", pending->operation == OPERATION_SEND ? "receive" : "send"));
    describe_tag(timeline, pending, text);
    MUST(buffer_format(text, ")"));
}

static void describe_free_rank(const struct timeline *timeline, uint32_t index,
                               struct buffer *text) {
    const struct timeline_rank *rank = &timeline->ranks[index];
    const struct timeline_lane *lane = &timeline->lanes[rank->first_lane];
    static const char *const endings[] = {
        [RANK_FINISHED] = "finished",
        [RANK_STOPPED] = "outside MPI",
        [RANK_DAMAGED] = "at an unknown place, since its trace is damaged",
        [RANK_MISSING] = "at an unknown place, since it has no trace",
    };
    MUST(buffer_format(text, "%s", endings[rank->ending]));
    if (rank->ending != RANK_STOPPED || rank->has_totals || lane->call_count == 0)
        return;
    MUST(buffer_format(text, ", after "));
    describe_site(timeline, timeline->calls[lane->first_call + lane->call_count - 1].site, text);
}

void hang_describe_rank(const struct timeline *timeline, const struct hang *hang, uint32_t index,
                        struct buffer *text) {
    const struct hang_rank *rank = &hang->ranks[index];
    if (rank->call == TIMELINE_NONE) {
        describe_free_rank(timeline, index, text);
        return;
    }
    const struct timeline_call *call = &timeline->calls[rank->call];
    MUST(buffer_format(text, "in "));
    describe_site(timeline, call->site, text);
    if (call->end > call->start)
        MUST(buffer_format(text, " for %s", figure_time(call->end - call->start).text));
    if (rank->pending != TIMELINE_NONE) {
        MUST(buffer_format(text, ", waiting for "));
        hang_describe_need(timeline, rank, text);
    }
}

static void describe_wait(const struct timeline *timeline, const struct hang *hang, uint32_t index,
                          struct buffer *text) {
    MUST(buffer_format(text, "rank %u waits in ", index));
    describe_site(timeline, timeline->calls[hang->ranks[index].call].site, text);
    MUST(buffer_format(text, " for "));
    hang_describe_need(timeline, &hang->ranks[index], text);
}

static void describe_cycle(const struct timeline *timeline, const struct hang *hang,
                           struct buffer *text) {
    uint32_t length = hang->cycle_length;
    MUST(buffer_format(text, "Deadlock, in the cycle "));
    for (uint32_t i = 0; i < length; i++) {
        if (i < 2 * LONGEST_CYCLE || i == length - 1)
            MUST(buffer_format(text, "%u -> ", hang->cycle[i]));
        else if (i == 2 * LONGEST_CYCLE)
            MUST(buffer_format(text, "... -> "));
    }
    MUST(buffer_format(text, "%u: ", hang->cycle[0]));
    for (uint32_t i = 0; i < (length > LONGEST_CYCLE ? 2 : length); i++) {
        MUST(buffer_format(text, "%s", i ? "; " : ""));
        describe_wait(timeline, hang, hang->cycle[i], text);
    }
    MUST(length > LONGEST_CYCLE ? buffer_format(text, "; and so on, through %u ranks.", length)
                                : buffer_format(text, "."));
}

bool hang_describe(const struct timeline *timeline, const struct hang *hang, struct buffer *text) {
    if (hang->stuck_count == 0)
        return false;
    if (hang->cycle_length > 0) {
        describe_cycle(timeline, hang, text);
    } else {
        /* Without a cycle, every chain of the stuck ends at a rank that is done. */
        uint32_t rank = 0;
        while (!hang->ranks[rank].is_stuck || hang->ranks[hang->ranks[rank].awaited].is_stuck)
            rank++;
        MUST(buffer_format(text, "Deadlock: "));
        describe_wait(timeline, hang, rank, text);
        MUST(buffer_format(text, ", but rank %u has already reached MPI_Finalize.",
                           hang->ranks[rank].awaited));
    }
    uint32_t others = hang->stuck_count - (hang->cycle_length ?: 1);
    if (others > 0)
        MUST(buffer_format(text, " %u more %s stuck too.", others,
                           others == 1 ? "rank is" : "ranks are"));
    return true;
}
