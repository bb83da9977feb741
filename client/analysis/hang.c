/* A rank that is outside MPI can act. So can one whose call would return once those that can act
 * have done so. Whoever is left over is stuck.
 *
 * A deadlock is never named on a guess. An unanswered receive or barrier surely holds its caller,
 * but a send may have been buffered, and a poll may be given up. Those count only if nothing else
 * in the call could move, and it has lasted. */
#include "client/analysis/hang.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/lookup.h"
#include "common/macros.h"

#define LASTING INT64_C(500000000)
#define BUFFERED (4 * KIB) /* any MPI sends less than this without waiting for the receiver */

/* The ranks that an operation needs, which many operations may share. */
struct party {
    struct buffer ranks; /* uint32_t */
    bool has_totals;
    uint32_t sweep; /* in which these were found */
    uint32_t able;
    uint32_t unable;
    uint32_t other_unable;
};

struct search {
    const struct timeline *timeline;
    struct hang *hang;
    bool *can_act;      /* by rank */
    uint32_t *firsts;   /* by rank: its first pending operation, and one more for the end */
    uint32_t *party_of; /* by pending operation; TIMELINE_NONE if it needs nobody */
    struct buffer parties;
    struct lookup parties_by_key;
    struct lookup offers;   /* messages that no receive has taken */
    struct lookup arrivals; /* ranks that have entered a collective */
    uint32_t sweep;
};

/* ---- What each operation needs */

static void add_offer(struct search *search, struct timeline_channel channel, int32_t tag) {
    const uint32_t senders[] = {channel.from, (uint32_t)TIMELINE_ANY};
    const int32_t tags[] = {tag, TIMELINE_ANY};
    for (size_t i = 0; i < 4; i++)
        *lookup_place(&search->offers, lookup_pair(channel.to, channel.communicator),
                      lookup_pair(senders[i / 2], (uint32_t)tags[i % 2])) = 0;
}

/* Ranks that are in different functions have not come to the same collective. */
static uint32_t *arrival(struct search *search, uint32_t meeting, uint32_t site, uint32_t rank) {
    return lookup_place(&search->arrivals,
                        lookup_pair(meeting, search->timeline->sites[site].function), rank);
}

/* Past a rank's detail, a collective is known only by its communicator. */
static uint32_t meeting_on(uint32_t communicator) {
    return TIMELINE_NONE - 1 - communicator;
}

static void survey(struct search *search) {
    const struct timeline *timeline = search->timeline;
    bool *is_open = must_allocate(timeline->collective_count, sizeof *is_open);
    for (uint32_t i = 0; i < timeline->pending_count; i++) {
        const struct timeline_pending *pending = &timeline->pendings[i];
        struct timeline_channel channel = {pending->rank, (uint32_t)pending->peer,
                                           pending->communicator};
        if (pending->operation == OPERATION_SEND && pending->item == TIMELINE_NONE)
            add_offer(search, channel, pending->tag);
        if (pending->operation != OPERATION_COLLECTIVE)
            continue;
        *arrival(search, meeting_on(pending->communicator), pending->site, pending->rank) = 0;
        if (pending->item != TIMELINE_NONE)
            is_open[pending->item] = true;
    }
    for (uint32_t i = 0; i < timeline->message_count; i++) {
        const struct timeline_message *message = &timeline->messages[i];
        struct timeline_channel channel = timeline->channels[message->channel];
        bool may_be_taken =
            timeline->ranks[channel.to].has_totals && message->sent != TIMELINE_NONE;
        if (message->receive == TIMELINE_NONE && !may_be_taken)
            add_offer(search, channel, message->tag);
    }
    for (uint32_t i = 0; i < timeline->part_count; i++) {
        const struct timeline_part *part = &timeline->parts[i];
        if (is_open[part->collective])
            *arrival(search, part->collective, timeline->calls[part->call].site,
                     timeline_rank_of(timeline, part->call)) = 0;
    }
    free(is_open);
}

static bool has_come(struct search *search, const struct timeline_pending *pending, uint32_t rank) {
    bool is_exact = pending->item != TIMELINE_NONE;
    if (is_exact && *arrival(search, pending->item, pending->site, rank) == 0)
        return true;
    return (!is_exact || search->timeline->ranks[rank].has_totals) &&
           *arrival(search, meeting_on(pending->communicator), pending->site, rank) == 0;
}

static struct party make_party(struct search *search, const struct timeline_pending *pending) {
    const struct timeline *timeline = search->timeline;
    const struct timeline_communicator *members = &timeline->communicators[pending->communicator];
    bool is_for_one = pending->peer != TIMELINE_ANY;
    struct party party = {0};
    for (uint32_t i = 0; i < (is_for_one ? 1 : members->size); i++) {
        uint32_t rank = is_for_one ? (uint32_t)pending->peer : members->ranks[i];
        if (pending->operation == OPERATION_COLLECTIVE && has_come(search, pending, rank))
            continue;
        *PUSH(&party.ranks, uint32_t) = rank;
        party.has_totals |= timeline->ranks[rank].has_totals;
    }
    return party;
}

static uint32_t find_party(struct search *search, const struct timeline_pending *pending) {
    if (pending->blocked == TIMELINE_NONE || pending->operation == OPERATION_OTHER ||
        pending->is_matched)
        return TIMELINE_NONE;
    if (pending->operation == OPERATION_RECEIVE &&
        lookup_find(&search->offers, lookup_pair(pending->rank, pending->communicator),
                    lookup_pair((uint32_t)pending->peer, (uint32_t)pending->tag)) == 0)
        return TIMELINE_NONE;
    uint32_t function = search->timeline->sites[pending->site].function;
    uint64_t meeting =
        pending->operation == OPERATION_COLLECTIVE ? lookup_pair(function + 1, pending->item) : 0;
    uint32_t *index = lookup_place(&search->parties_by_key, meeting,
                                   lookup_pair(pending->communicator, (uint32_t)pending->peer));
    if (*index == TIMELINE_NONE) {
        *index = (uint32_t)BUFFER_COUNT(&search->parties, struct party);
        *PUSH(&search->parties, struct party) = make_party(search, pending);
    }
    return BUFFER_ITEMS(&search->parties, struct party)[*index].ranks.size ? *index : TIMELINE_NONE;
}

/* NULL for TIMELINE_NONE. */
static const struct party *ask_party(const struct search *search, uint32_t index) {
    if (index == TIMELINE_NONE || !search->parties.data)
        return NULL;
    struct party *party = &BUFFER_ITEMS(&search->parties, struct party)[index];
    if (party->sweep == search->sweep && party->ranks.size > sizeof(uint32_t))
        return party;
    party->sweep = search->sweep;
    party->able = party->unable = party->other_unable = TIMELINE_NONE;
    for (size_t i = BUFFER_COUNT(&party->ranks, uint32_t); i-- > 0;) {
        uint32_t rank = BUFFER_ITEMS(&party->ranks, uint32_t)[i];
        if (search->can_act[rank]) {
            party->able = rank;
        } else {
            party->other_unable = party->unable;
            party->unable = rank;
        }
    }
    return party;
}

/* ---- Whether a call can return */

/* A poll can be given up, and some waits end with any one of their operations. */
static bool has_choice(const char *function) {
    return fnmatch("MPI_@(Test*|Waitany|Waitsome|I?(m)probe|Request_get_status)", function,
                   FNM_EXTMATCH) == 0;
}

/* Whether the call cannot return without this operation, nor that end without its party. */
static bool is_sure(const struct timeline *timeline, const struct timeline_pending *pending,
                    const struct party *party) {
    const char *name = timeline_function_name(timeline, timeline->calls[pending->blocked].site);
    if (party->has_totals || pending->call == TIMELINE_NONE || has_choice(name))
        return false;
    const char *beginning = timeline_function_name(timeline, pending->site);
    return pending->operation == OPERATION_RECEIVE || strcasestr(beginning, "ssend") ||
           (pending->operation == OPERATION_COLLECTIVE &&
            timeline->collectives[pending->item].flow == FLOW_ALL);
}

/* A loop of tests may be several calls. Whatever lies between them was work, and counts against it.
 */
static int64_t time_waited(const struct timeline *timeline,
                           const struct timeline_pending *pending) {
    const struct timeline_call *call = &timeline->calls[pending->blocked];
    int64_t most = call->end - call->start;
    if (pending->call == TIMELINE_NONE ||
        !strstr(timeline_function_name(timeline, call->site), "Test"))
        return most;
    const struct timeline_call *posting = &timeline->calls[pending->call];
    for (int64_t sum = most; sum > -LASTING && most < LASTING && call > posting + 1 &&
                             call[-1].site == call->site && call[-1].end <= call->start;
         call--) {
        sum += call[-1].end - call[-1].start - (call->start - call[-1].end);
        most = MAX(most, sum);
    }
    return most;
}

static bool has_lasted(const struct timeline *timeline, const struct timeline_pending *pending,
                       const struct party *party) {
    const struct timeline_rank *rank = &timeline->ranks[pending->rank];
    if (time_waited(timeline, pending) >= LASTING)
        return true;
    /* With no length to go by, it is taken to have lasted unless it is of a kind that seldom does.
     */
    bool is_small_send = pending->operation == OPERATION_SEND && pending->bytes < BUFFERED;
    return rank->has_unseen_end && !is_small_send && !rank->has_totals && !party->has_totals;
}

/* Of one of a rank's unfinished calls. */
static struct hang_rank judge_call(const struct search *search, uint32_t rank, uint32_t call) {
    const struct timeline *timeline = search->timeline;
    struct hang_rank verdict = {call, TIMELINE_NONE, TIMELINE_NONE, false};
    bool may_move = false;
    for (uint32_t i = search->firsts[rank]; i < search->firsts[rank + 1]; i++) {
        const struct timeline_pending *pending = &timeline->pendings[i];
        const struct party *party =
            pending->blocked == call ? ask_party(search, search->party_of[i]) : NULL;
        if (!party)
            continue;
        bool sure = is_sure(timeline, pending, party);
        bool needs_all = sure && pending->operation == OPERATION_COLLECTIVE;
        bool is_held = needs_all ? party->unable != TIMELINE_NONE : party->able == TIMELINE_NONE;
        bool is_self = party->unable == rank && party->other_unable != TIMELINE_NONE;
        uint32_t holder = is_self ? party->other_unable : party->unable;
        if (is_held && sure)
            return (struct hang_rank){call, i, holder, true};
        if (may_move && (is_held || !sure))
            continue;
        bool is_wild = pending->operation == OPERATION_RECEIVE && pending->peer == TIMELINE_ANY;
        may_move = !is_held || !has_lasted(timeline, pending, party);
        verdict.pending = i;
        verdict.awaited = is_held ? holder : is_wild ? TIMELINE_NONE : party->able;
        verdict.is_stuck = !may_move;
    }
    return verdict;
}

/* A rank is stuck only if each of its threads is. */
static struct hang_rank judge_rank(const struct search *search, uint32_t index) {
    const struct timeline_rank *rank = &search->timeline->ranks[index];
    struct hang_rank verdict = {TIMELINE_NONE, TIMELINE_NONE, TIMELINE_NONE, false};
    bool is_stuck = true;
    for (uint32_t i = rank->first_lane + rank->lane_count; i-- > rank->first_lane;) {
        uint32_t call = search->timeline->lanes[i].unfinished;
        if (call != TIMELINE_NONE)
            verdict = judge_call(search, index, call);
        is_stuck &= call != TIMELINE_NONE && verdict.is_stuck;
    }
    verdict.is_stuck = is_stuck && rank->ending == RANK_STOPPED;
    return verdict;
}

bool hang_is_done(const struct timeline_rank *rank) {
    return rank->ending == RANK_FINISHED || rank->finalize != TIMELINE_NONE;
}

/* Sweeps go up and down in turn, so that a chain of neighbours takes two at most. */
static void spread(struct search *search) {
    uint32_t count = search->timeline->rank_count;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        search->sweep++;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t rank = search->sweep % 2 ? i : count - 1 - i;
            if (!search->can_act[rank] && !hang_is_done(&search->timeline->ranks[rank]) &&
                !judge_rank(search, rank).is_stuck)
                has_changed = search->can_act[rank] = true;
        }
    }
}

static void find_cycle(struct hang *hang, uint32_t count) {
    uint32_t *visits = must_allocate(count, sizeof *visits); /* one more than the walk's start */
    for (uint32_t start = 0; start < count && hang->cycle_length == 0; start++) {
        uint32_t rank = start;
        for (; hang->ranks[rank].is_stuck && !visits[rank]; rank = hang->ranks[rank].awaited)
            visits[rank] = start + 1;
        if (visits[rank] != start + 1)
            continue;
        uint32_t least = rank;
        for (uint32_t next = hang->ranks[rank].awaited; next != rank;
             next = hang->ranks[next].awaited)
            least = MIN(least, next);
        hang->cycle = must_allocate(hang->stuck_count, sizeof *hang->cycle);
        for (rank = least; hang->cycle_length == 0 || rank != least;
             rank = hang->ranks[rank].awaited)
            hang->cycle[hang->cycle_length++] = rank;
    }
    free(visits);
}

static void judge(struct search *search) {
    const struct timeline *timeline = search->timeline;
    struct hang *hang = search->hang;
    if (timeline->pending_count > 0)
        survey(search);
    for (uint32_t i = 0; i < timeline->pending_count; i++) {
        search->party_of[i] = find_party(search, &timeline->pendings[i]);
        search->firsts[timeline->pendings[i].rank + 1]++;
    }
    for (uint32_t i = 0; i < timeline->rank_count; i++)
        search->firsts[i + 1] += search->firsts[i];
    spread(search);
    for (uint32_t i = 0; i < timeline->rank_count; i++) {
        hang->ranks[i] = judge_rank(search, i);
        hang->blocked_count += hang->ranks[i].call != TIMELINE_NONE;
        hang->stuck_count += hang->ranks[i].is_stuck;
    }
    find_cycle(hang, timeline->rank_count);
}

struct hang *hang_new(const struct timeline *timeline) {
    struct hang *hang = NEW(struct hang);
    hang->ranks = must_allocate(timeline->rank_count, sizeof *hang->ranks);
    struct search search = {
        .timeline = timeline,
        .hang = hang,
        .can_act = must_allocate(timeline->rank_count, sizeof *search.can_act),
        .firsts = must_allocate(timeline->rank_count + 1, sizeof *search.firsts),
        .party_of = must_allocate(timeline->pending_count, sizeof *search.party_of),
    };
    judge(&search);
    for (size_t i = 0; i < BUFFER_COUNT(&search.parties, struct party); i++)
        buffer_free(&BUFFER_ITEMS(&search.parties, struct party)[i].ranks);
    buffer_free(&search.parties);
    lookup_free(&search.parties_by_key);
    lookup_free(&search.offers);
    lookup_free(&search.arrivals);
    free(search.can_act);
    free(search.firsts);
    free(search.party_of);
    return hang;
}

void hang_free(struct hang *hang) {
    if (!hang)
        return;
    free(hang->ranks);
    free(hang->cycle);
    free(hang);
}
