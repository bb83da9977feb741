/* What fits on an agent, and how room is made there for a task that needs more than is free.
 *
 * Small tasks would take each slot as it came free, and a large one would never start. So when it
 * is a lane's turn and its task does not fit, it claims the agent, which then keeps for it what it
 * needs. The task still goes wherever there is room first, and the claim is then released.
 *
 * A claim does not keep room idle for nothing. While the tasks that were there before it stand in
 * its way, others may use what it is not waiting for, and brief ones may use anything. So it waits
 * at most for those that were there, and then for one round of latecomers.
 *
 * A claim is all that is set aside for a task that has not been assigned. It is not stored: after a
 * restart it is simply made again. */
#include "coordinator/core/internal.h"

/* A claimed agent may be stuck behind an endless task. So a lane that has waited this long may
 * claim one more than it has tasks for, and another each time that its wait grows fourfold. */
#define CLAIM_PATIENCE (2 * SECOND)

static struct load plus(struct load a, struct load b) {
    return (struct load){a.cpus + b.cpus, a.gpus + b.gpus, a.memory + b.memory};
}

static struct load minus(struct load a, struct load b) {
    return (struct load){a.cpus - b.cpus, a.gpus - b.gpus, a.memory - b.memory};
}

static unsigned uses(struct load demand) {
    return LACKS_CPUS | (demand.memory ? LACKS_MEMORY : 0) | (demand.gpus ? LACKS_GPUS : 0);
}

struct load room_demand(const struct lane *lane, const struct agent *agent) {
    const struct needs *needs = &lane->needs;
    uint32_t cpus = needs->exclusive ? MAX(needs->cpus, agent->row.slots) : needs->cpus;
    return (struct load){cpus, needs->gpus, needs->memory};
}

unsigned room_lacks(const struct agent *agent, struct load taken, struct load demand) {
    struct load total = plus(taken, demand);
    return uses(demand) & ((total.cpus > agent->row.slots ? LACKS_CPUS : 0U) |
                           (total.memory > agent->row.memory ? LACKS_MEMORY : 0U) |
                           (total.gpus > agent->row.gpus ? LACKS_GPUS : 0U));
}

bool room_could_hold(const struct agent *agent, const struct lane *lane) {
    return !room_lacks(agent, (struct load){0}, room_demand(lane, agent)) &&
           !needs_missing_tag(&lane->needs, agent->row.tags);
}

struct load room_before_claim(const struct agent *agent) {
    return minus(agent->load, agent->latecomers);
}

/* What the claim would lack even if no task had come after it. */
static unsigned claim_lacks(const struct agent *agent) {
    const struct gang *gang = agent->claim->job->gang;
    return gang ? gang->lacks : room_lacks(agent, room_before_claim(agent), agent->claimed);
}

static int32_t priority_of(const struct lane *lane) {
    return lane->job->tier->priority;
}

/* Seniority counts only where there is a gang: see muster.c. */
bool room_is_claimable(const struct agent *agent, const struct lane *lane) {
    const struct lane *rival = agent->claim;
    if (!rival || priority_of(lane) != priority_of(rival))
        return !rival || priority_of(lane) > priority_of(rival);
    return (lane->job->gang || rival->job->gang) && lane->seniority < rival->seniority;
}

bool room_claim_ignores(const struct agent *agent, const struct lane *lane) {
    if (!agent->claim || room_is_claimable(agent, lane))
        return true;
    unsigned lacks = claim_lacks(agent);
    return lacks && !(lacks & uses(room_demand(lane, agent)));
}

struct load room_taken(const struct agent *agent, const struct lane *lane) {
    const struct job *job = lane->job;
    if (agent->claim == lane || room_claim_ignores(agent, lane))
        return agent->load;
    bool is_trusted = job->task_time || priority_of(lane) == priority_of(agent->claim);
    bool is_let_in = job->is_brief && is_trusted && claim_lacks(agent);
    return is_let_in ? agent->load : plus(agent->load, agent->claimed);
}

/* For an agent that could hold it. */
bool room_admits(const struct agent *agent, const struct lane *lane) {
    return !room_lacks(agent, room_taken(agent, lane), room_demand(lane, agent));
}

/* In place of what it took before. */
void room_charge(struct agent *agent, struct attempt *attempt, struct load load) {
    agent->load = plus(minus(agent->load, attempt->load), load);
    if (agent->claim && attempt->row.assignment >= agent->claimed_from)
        agent->latecomers = plus(minus(agent->latecomers, attempt->load), load);
    attempt->load = load;
}

uint64_t room_impatience(const struct core *core, const struct lane *lane) {
    uint64_t steps = 0;
    int64_t wait = lane->claims.first ? core->now - lane->unserved_since : 0;
    for (; wait >= CLAIM_PATIENCE; wait /= 4)
        steps++;
    return steps;
}

/* A gang sees to its own. */
static uint64_t claims_allowed(const struct core *core, const struct lane *lane) {
    uint64_t tasks = MIN(lane_waiting(lane), job_room(lane->job));
    if (tasks == 0)
        return 0;
    return lane->job->gang ? lane->claims.count : tasks + room_impatience(core, lane);
}

bool room_wants_claim(const struct core *core, const struct lane *lane) {
    return lane->claims.count < claims_allowed(core, lane);
}

/* For an agent that could hold it, and does not admit it. */
bool room_may_claim(const struct core *core, const struct agent *agent, const struct lane *lane) {
    return room_is_claimable(agent, lane) && room_wants_claim(core, lane);
}

void room_claim(struct core *core, struct agent *agent, struct lane *lane, struct load load) {
    if (agent->claim)
        job_reconsider(core, agent->claim->job);
    if (lane->claims.count == 0)
        lane->unserved_since = core->now;
    agent->claim = lane;
    agent->claimed = load;
    agent->claimed_from = core->next_assignment;
    agent->latecomers = (struct load){0};
    list_append(&lane->claims, &agent->in_lane_claims);
    list_append(&lane->job->claims, &agent->in_job_claims);
}

void room_release(struct core *core, struct agent *agent) {
    if (!agent->claim)
        return;
    agent->claim = NULL;
    list_leave(&agent->in_lane_claims);
    list_leave(&agent->in_job_claims);
    core->has_offers = true;
    agent_refresh(core, agent);
    /* A gang that is short of claims holds up no queue, so it may never see this agent idle. */
    LIST_EACH (gang, &core->gangs, struct gang, in_core) {
        if (gang->job->claims.first)
            job_reconsider(core, gang->job);
    }
}

/* The oldest claims are the nearest to being met. */
void room_trim_claims(struct core *core, struct lane *lane) {
    while (lane->claims.last && lane->claims.count > claims_allowed(core, lane))
        room_release(core, LIST_OWNER(lane->claims.last, struct agent, in_lane_claims));
}
