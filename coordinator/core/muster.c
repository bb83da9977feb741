/* Finding room for all of a gang's ranks at once. No other assignment looks at every agent.
 *
 * A gang that cannot start claims enough agents to hold it (room.c). Two gangs could each claim a
 * part of what the other needs, so where a gang is concerned the one that has waited longer may
 * take, and use, what the other has claimed. One of them is thus always being served. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "coordinator/core/internal.h"

/* The agents that a gang may use. */
struct muster {
    struct gang *gang;
    struct lane *lane;
    bool is_crowded; /* it lacks slots, and so is to share all that there are */
    struct berth *berths;
    size_t count;
    uint64_t capacity; /* in ranks, if they were empty */
};

static uint64_t times(uint64_t need, uint64_t capacity, uint64_t taken) {
    return need ? (capacity - MIN(taken, capacity)) / need : UINT64_MAX;
}

static uint32_t ranks_that_fit(const struct gang *gang, const struct agent *agent,
                               struct load taken, bool is_crowded) {
    const struct needs *needs = &gang->job->common->needs;
    if (((needs->exclusive || is_crowded) && taken.cpus > 0) ||
        needs_missing_tag(needs, agent->row.tags))
        return 0;
    uint64_t ranks = is_crowded ? LIMIT_SLOTS : times(needs->cpus, agent->row.slots, taken.cpus);
    ranks = MIN(ranks, times(needs->gpus, agent->row.gpus, taken.gpus));
    ranks = MIN(ranks, times(needs->memory, agent->row.memory, taken.memory));
    return (uint32_t)MIN(ranks, gang->size);
}

uint64_t muster_capacity(const struct gang *gang, const struct agent *agent) {
    return ranks_that_fit(gang, agent, (struct load){0}, gang->oversubscribe);
}

/* An absent agent counts, though it has no room, or after a restart the first to return would be
 * taken for the whole farm. */
static void enlist(const struct core *core, struct muster *muster) {
    muster->count = muster->capacity = 0;
    LIST_EACH (agent, &core->agents, struct agent, in_agents) {
        if (!agent->in_presence.list || agent->trouble ||
            !schedule_may_run(core, muster->gang->job, agent))
            continue;
        struct berth berth = {
            .agent = agent,
            .capacity = ranks_that_fit(muster->gang, agent, (struct load){0}, muster->is_crowded)};
        if (agent->session)
            berth.ranks = ranks_that_fit(muster->gang, agent, room_taken(agent, muster->lane),
                                         muster->is_crowded);
        muster->capacity += berth.capacity;
        if (berth.capacity > 0)
            muster->berths[muster->count++] = berth;
    }
}

static int64_t free_slots(const struct agent *agent) {
    return (int64_t)agent->row.slots - (int64_t)agent->load.cpus;
}

/* Of those that would do alike, the roomier are left for others. */
static int compare_berths(const void *left, const void *right) {
    const struct berth *a = left;
    const struct berth *b = right;
    int order = ASCENDING(b->ranks, a->ranks) ?: ASCENDING(b->capacity, a->capacity);
    order = order ?: ASCENDING(free_slots(a->agent), free_slots(b->agent));
    return order ?: ASCENDING(a->agent->serial, b->agent->serial);
}

/* Those with the most room come first. The caller frees the berths. */
static struct muster muster_new(const struct core *core, struct gang *gang) {
    struct muster muster = {.gang = gang, .lane = gang->job->common};
    muster.berths = must_allocate(core->agents.count + 1, sizeof *muster.berths);
    enlist(core, &muster);
    muster.is_crowded = gang->oversubscribe && muster.capacity < gang->size;
    if (muster.is_crowded)
        enlist(core, &muster);
    qsort(muster.berths, muster.count, sizeof *muster.berths, compare_berths);
    return muster;
}

/* ---- Placing. These make each berth's ranks its block, and return how many berths are used. */

/* On as few agents as will do. The last block takes the tightest fit. */
static size_t pack(struct berth *berths, size_t count, uint32_t ranks) {
    for (size_t used = 0; used < count; ranks -= berths[used++].ranks) {
        if (berths[used].ranks < ranks)
            continue;
        for (size_t i = used + 1; i < count && berths[i].ranks >= ranks; i++)
            berths[used] = berths[i].ranks < berths[used].ranks ? berths[i] : berths[used];
        berths[used].ranks = ranks;
        return used + 1;
    }
    return 0;
}

static size_t pack_debug_agents(struct muster *muster) {
    struct berth *berths = muster->berths;
    uint64_t room = 0;
    for (size_t i = 0; i < muster->count; i++)
        room += berths[i].agent->row.debug ? berths[i].ranks : 0;
    if (!muster->gang->job->debug || room < muster->gang->size)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < muster->count; i++)
        if (berths[i].agent->row.debug)
            berths[count++] = berths[i];
    return pack(berths, count, muster->gang->size);
}

/* In proportion to their slots, as far as their memory and GPUs allow. */
static size_t spread(struct berth *berths, size_t count, uint32_t ranks) {
    uint64_t slots = 0;
    uint64_t room = 0;
    for (size_t i = 0; i < count; i++) {
        if (berths[i].ranks == 0)
            return 0;
        slots += berths[i].agent->row.slots;
        room += berths[i].ranks;
    }
    size_t used = 0;
    for (; room >= ranks && ranks > 0; used++) {
        struct berth *berth = &berths[used];
        uint64_t fair = howmany((uint64_t)ranks * berth->agent->row.slots, MAX(slots, 1));
        slots -= berth->agent->row.slots;
        room -= berth->ranks;
        berth->ranks = (uint32_t)MIN(MAX(fair, ranks - MIN(room, ranks)), berth->ranks);
        ranks -= berth->ranks;
    }
    return used;
}

static size_t place(struct muster *muster) {
    if (muster->is_crowded)
        return spread(muster->berths, muster->count, muster->gang->size);
    return pack_debug_agents(muster) ?: pack(muster->berths, muster->count, muster->gang->size);
}

/* ---- Claiming */

static struct load load_of(const struct muster *muster, const struct berth *berth) {
    const struct needs *needs = &muster->lane->needs;
    uint64_t ranks = berth->capacity;
    bool is_whole = needs->exclusive || muster->is_crowded;
    return (struct load){is_whole ? berth->agent->row.slots : ranks * needs->cpus,
                         ranks * needs->gpus, ranks * needs->memory};
}

static void release_claims(struct core *core, struct gang *gang, bool all) {
    LIST_EACH (agent, &gang->job->claims, struct agent, in_job_claims) {
        if (all || !schedule_may_run(core, gang->job, agent))
            room_release(core, agent);
    }
}

static void claim(struct core *core, const struct muster *muster) {
    struct gang *gang = muster->gang;
    struct lane *lane = muster->lane;
    release_claims(core, gang, gang->is_crowded != muster->is_crowded);
    gang->is_crowded = muster->is_crowded;
    uint64_t wanted =
        gang->is_crowded ? UINT64_MAX : gang->size * (1 + room_impatience(core, lane));
    uint64_t claimed = 0;
    for (size_t i = 0; i < muster->count; i++)
        claimed += muster->berths[i].agent->claim == lane ? muster->berths[i].capacity : 0;
    for (size_t i = 0; i < muster->count && claimed < wanted; i++) {
        const struct berth *berth = &muster->berths[i];
        if (berth->agent->session && room_is_claimable(berth->agent, lane)) {
            room_claim(core, berth->agent, lane, load_of(muster, berth));
            claimed += berth->capacity;
        }
    }
    list_join(&core->gangs, &gang->in_core);
    muster_review_claims(gang);
}

void muster_review_claims(struct gang *gang) {
    uint64_t room = 0;
    unsigned lacks = 0;
    LIST_EACH (agent, &gang->job->claims, struct agent, in_job_claims) {
        struct load earlier = room_before_claim(agent);
        room += ranks_that_fit(gang, agent, earlier, gang->is_crowded);
        lacks |= room_lacks(agent, earlier, agent->claimed);
    }
    if (room < gang->size)
        gang->lacks = lacks ?: LACKS_CPUS;
    else
        gang->lacks = gang->is_crowded ? lacks & LACKS_CPUS : 0;
}

/* ---- Turns */

bool muster_describe_misfit(const struct core *core, const struct gang *gang, struct buffer *text) {
    const struct needs *needs = &gang->job->common->needs;
    uint64_t agents = 0;
    uint64_t capacity = 0;
    uint64_t crowded = 0;
    LIST_EACH (agent, &core->agents, struct agent, in_agents) {
        if (!agent->in_presence.list || !schedule_is_meant_for(gang->job, agent))
            continue;
        agents++;
        capacity += muster_capacity(gang, agent);
        crowded += ranks_that_fit(gang, agent, (struct load){0}, true);
    }
    if (agents == 0 || capacity >= gang->size || gang->is_foreign)
        return false;
    MUST(buffer_format(text, "the job has %" PRIu32 " rank%s, each needing ", gang->size,
                       plural(gang->size)) &&
         needs_describe(needs, text) &&
         buffer_format(text, ", but %s has room for %" PRIu64 " (%sask for less, or add agents)",
                       gang->job->pinned ? "its agent" : "the farm", capacity,
                       crowded >= gang->size ? "use --oversubscribe, " : ""));
    return true;
}

/* Nobody is going to bring more agents to a farm that a submission started, or to a batch job's. */
static void refuse_if_hopeless(struct core *core, struct gang *gang) {
    const struct agent *agent = LIST_FRONT(&core->agents, struct agent, in_agents);
    struct buffer why = {0};
    bool is_alone =
        core->is_on_demand && core->prospect == 0 && core->agents.count == 1 && agent->is_local;
    if ((is_alone || complement_is_full(core)) && muster_describe_misfit(core, gang, &why))
        gang_refuse(core, gang, (const char *)why.data);
    buffer_free(&why);
}

bool muster_take_turn(struct core *core, struct gang *gang) {
    struct muster muster = muster_new(core, gang);
    gang->is_misfit = muster.capacity < gang->size;
    size_t blocks = gang->is_misfit ? 0 : place(&muster);
    if (blocks > 0 || gang->is_misfit)
        release_claims(core, gang, true);
    if (blocks > 0)
        gang_launch(core, gang, muster.berths, blocks);
    else if (gang->is_misfit)
        refuse_if_hopeless(core, gang);
    else
        claim(core, &muster);
    free(muster.berths);
    return !gang->job->in_runnable.list;
}
