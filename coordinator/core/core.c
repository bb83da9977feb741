#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/core/internal.h"

struct core *core_new(int64_t lease, uint64_t first_assignment, int64_t now) {
    struct core *core = NEW(struct core);
    core->lease = lease;
    core->next_assignment = first_assignment;
    core->now = now;
    core->roster = 1;
    core->next_review = NEVER;
    return core;
}

void core_set_on_demand(struct core *core) {
    core->is_on_demand = true;
}

/* What ended in the last turn was kept until now, because its effects pointed to it. */
static void clear_effects(struct core *core) {
    LIST_EACH (attempt, &core->changed_attempts, struct attempt, in_changed) {
        list_leave(&attempt->in_changed);
        if (attempt->row.stage == STAGE_CLOSED)
            attempt_free(core, attempt);
    }
    LIST_EACH (job, &core->changed_jobs, struct job, in_changed) {
        list_leave(&job->in_changed);
        if (job->row.ended)
            job_free(core, job);
    }
    LIST_EACH (agent, &core->changed_agents, struct agent, in_changed)
        list_leave(&agent->in_changed);
    LIST_EACH (agent, &core->ordered_agents, struct agent, in_ordered) {
        list_leave(&agent->in_ordered);
        agent->orders.size = 0;
    }
    layout_free_all(core);
    struct effects *effects = &core->effects;
    BUFFER_EACH (drop, &effects->drops, struct drop)
        idset_free(&drop->ids);
    effects->drops.size = 0;
    effects->attempts.size = 0;
    effects->jobs.size = 0;
    effects->agents.size = 0;
    effects->departures.size = 0;
    effects->hang_ups.size = 0;
    effects->deliveries.size = 0;
    effects->agents_changed = false;
    effects->wake = NEVER;
}

void core_free(struct core *core) {
    if (!core)
        return;
    clear_effects(core);
    LIST_EACH (job, &core->jobs, struct job, in_jobs)
        job_free(core, job);
    LIST_EACH (agent, &core->agents, struct agent, in_agents)
        agent_free(core, agent);
    tether_free_all(core);
    buffer_free(&core->effects.drops);
    buffer_free(&core->effects.attempts);
    buffer_free(&core->effects.jobs);
    buffer_free(&core->effects.agents);
    buffer_free(&core->effects.departures);
    buffer_free(&core->effects.hang_ups);
    buffer_free(&core->effects.deliveries);
    free(core);
}

void core_begin(struct core *core, int64_t now, int64_t date) {
    clear_effects(core);
    core->now = now;
    core->date = date;
}

static void add_row(struct buffer *rows, const void *row) {
    MUST(buffer_append(rows, &row, sizeof row));
}

const struct effects *core_decide(struct core *core) {
    agent_expire_leases(core);
    tether_expire(core);
    blame_judge(core);
    deadline_review_all(core);
    complement_review(core);
    gang_tend_all(core);
    job_settle_all(core);
    schedule(core);
    if (core->unsettled.first) { /* a gang has been refused */
        job_settle_all(core);
        core->effects.wake = core->has_offers ? core->now : core->effects.wake;
    }

    struct effects *effects = &core->effects;
    LIST_EACH (attempt, &core->changed_attempts, struct attempt, in_changed)
        add_row(&effects->attempts, &attempt->row);
    LIST_EACH (job, &core->changed_jobs, struct job, in_changed)
        add_row(&effects->jobs, &job->row);
    LIST_EACH (agent, &core->changed_agents, struct agent, in_changed)
        add_row(&effects->agents, &agent->row);
    LIST_EACH (agent, &core->ordered_agents, struct agent, in_ordered) {
        struct delivery delivery = {agent->session, BUFFER_ITEMS(&agent->orders, Wire__Order),
                                    BUFFER_COUNT(&agent->orders, Wire__Order)};
        MUST(buffer_append(&effects->deliveries, &delivery, sizeof delivery));
    }
    return effects;
}
