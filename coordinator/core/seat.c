/* Ranks that another launcher has started. Each brings an agent of its own, which has a seat for it
 * and takes nothing else. They are never scheduled, and ending them is the launcher's affair. */
#include "common/memory.h"
#include "coordinator/core/internal.h"

static bool take_rank(struct job *job, uint32_t rank) {
    if (!idset_contains(&job->fresh, rank))
        return false;
    struct idset taken = {0};
    MUST(idset_add(&taken, rank, rank) && idset_remove(&job->fresh, &taken));
    idset_free(&taken);
    job->fresh_count--;
    return true;
}

void seat_serve(struct core *core, struct agent *agent) {
    struct job *job = job_find(core, agent->row.seat);
    if (agent->attempts.first)
        return;
    if (agent->leaving || !job || !job->gang || !job->gang->is_foreign ||
        !take_rank(job, agent->seat_rank)) {
        core_dismiss(core, agent->session);
        return;
    }
    struct attempt *rank = attempt_new(job->common, agent->seat_rank, 1);
    assignment_make(core, rank, agent);
    assignment_send(core, rank);
    gang_stir(core, job->gang);
}

/* A launcher that gives up early leaves some ranks unstarted. */
int64_t seat_await(struct core *core, struct gang *gang) {
    struct job *job = gang->job;
    if (job->assigned.first || job->fresh_count == 0)
        return NEVER;
    if (core->now < gang->last_end + core->lease)
        return gang->last_end + core->lease;
    selection_cut_off(core, job, CUTOFF_UNLAUNCHED);
    return NEVER;
}
