/* A job, from its submission until it is closed and its last task is decided. */
#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/core/internal.h"
#include "proto/model/codec.h"

/* Tasks that have proved to take less than this may use room that is being kept for a larger. */
#define BRIEF_TIME MINUTE

struct job *job_find(const struct core *core, uint64_t id) {
    return INDEX_FIND(&core->jobs_by_id, id, struct job, row.id);
}

const struct job_row *core_job(const struct core *core, uint64_t job_id) {
    const struct job *job = job_find(core, job_id);
    return job ? &job->row : NULL;
}

size_t core_job_count(const struct core *core) {
    return core->jobs.count;
}

uint64_t job_room(const struct job *job) {
    if (job->awaited.unmet > 0 || (job->gang && job->gang->is_foreign))
        return 0;
    if (job->max_running == 0)
        return UINT64_MAX;
    return job->max_running - MIN(job->assigned.count, job->max_running);
}

void job_reconsider(struct core *core, struct job *job) {
    job->stalled_at = 0;
    core->has_offers = true;
}

void job_refresh(struct core *core, struct job *job) {
    bool runnable = job->open_lanes.first && job_room(job) > 0;
    /* A job that has not been timed gets one task's benefit of the doubt. */
    bool is_brief = job->task_time ? job->task_time < BRIEF_TIME : job->assigned.count == 0;
    if (runnable && (!job->in_runnable.list || is_brief > job->is_brief))
        job_reconsider(core, job);
    if (runnable && !job->in_runnable.list && job->tier->in_core.next)
        list_join(&core->pressing, &job->in_pressing);
    job->is_brief = is_brief;
    list_join(runnable ? &job->tier->runnable : NULL, &job->in_runnable);
    while (!runnable && job->claims.first)
        room_release(core, LIST_FRONT(&job->claims, struct agent, in_job_claims));
}

void job_touch(struct core *core, struct job *job) {
    job->row.revision++;
    list_join(&core->changed_jobs, &job->in_changed);
    list_join(&core->unsettled, &job->in_unsettled);
}

static struct tier *join_tier(struct core *core, int32_t priority) {
    struct tier *above = NULL;
    LIST_EACH (tier, &core->tiers, struct tier, in_core) {
        if (tier->priority < priority)
            break;
        above = tier;
    }
    struct tier *tier = above;
    if (!above || above->priority != priority) {
        tier = NEW(struct tier);
        tier->priority = priority;
        list_insert(&core->tiers, above ? &above->in_core : NULL, &tier->in_core);
    }
    tier->jobs++;
    return tier;
}

static void leave_tier(struct job *job) {
    list_leave(&job->in_runnable);
    if (job->tier && --job->tier->jobs == 0) {
        list_leave(&job->tier->in_core);
        free(job->tier);
    }
}

void job_specify(struct core *core, struct job *job, const Wire__Spec *spec) {
    job->debug = spec->debug;
    job->no_requeue = spec->no_requeue;
    job->retries = spec->retries;
    job->max_running = spec->max_running;
    job->max_fails = spec->max_fails;
    job->timeout = spec->timeout;
    job->hopeless_since = NEVER;
    gang_specify(core, job, spec);
    must_replace(&job->pinned, spec->agent);
    leave_tier(job);
    job->tier = join_tier(core, spec->priority);

    codec_free(job->needs);
    MUST(job->needs = codec_copy(spec->needs ?: &(Wire__Needs)WIRE__NEEDS__INIT));

    lane_respecify_all(core, job);
    LIST_EACH (posting, &job->postings, struct posting, in_job)
        posting->briefed = false;
    LIST_EACH (attempt, &job->assigned, struct attempt, in_job)
        assignment_recall(core, attempt);
    job_refresh(core, job);
}

struct job *job_new(struct core *core, const struct job_row *row, const Wire__Spec *spec) {
    struct job *job = NEW(struct job);
    job->row = *row;
    job->row.note = must_copy(row->note);
    MUST(index_add(&core->jobs_by_id, &job->row.id));
    list_append(&core->jobs, &job->in_jobs);
    job_specify(core, job, spec);
    job->common = lane_get(job, NULL);
    dependency_await_jobs(core, job, spec);
    tether_tie(core, job);
    return job;
}

static void finish(struct core *core, struct job *job) {
    job->row.ended = MAX(core->date, job->row.submitted);
    list_leave(&job->in_jobs);
    tether_untie(core, job);
    dependency_end_job(core, job);
    LIST_EACH (posting, &job->postings, struct posting, in_job) {
        Wire__Order order = order_new(WIRE__ORDER__KIND__RETIRE);
        order.job = job->row.id;
        if (posting->served)
            order_add(core, posting->agent, order);
    }
}

/* What follows from a task's end is put off until here, so that a chain of any length is a loop. */
void job_settle_all(struct core *core) {
    for (struct job *job; (job = LIST_FRONT(&core->unsettled, struct job, in_unsettled));) {
        list_leave(&job->in_unsettled);
        dependency_fail_waiters(core, job);
        if (job->row.ended)
            continue;
        if (job_unfinished(&job->row) == 0 && !job->row.open)
            finish(core, job);
        else if (job->max_fails && job->row.failures >= job->max_fails && !job->row.cutoff)
            selection_cut_off(core, job, CUTOFF_FAILURES);
    }
}

static void free_attempts(struct core *core, struct list *attempts) {
    LIST_EACH (attempt, attempts, struct attempt, in_job)
        attempt_free(core, attempt);
}

void job_free(struct core *core, struct job *job) {
    LIST_EACH (lane, &job->open_lanes, struct lane, in_open) {
        free_attempts(core, &lane->queued);
        free_attempts(core, &lane->suspects);
        free_attempts(core, &lane->ready);
    }
    free_attempts(core, &job->blocked);
    free_attempts(core, &job->assigned);
    if (job->gang)
        free_attempts(core, &job->gang->detained);
    LIST_EACH (posting, &job->postings, struct posting, in_job) {
        free_attempts(core, &posting->doubts);
        posting_free(core, posting);
    }
    lane_free_all(core, job);
    dependency_free_all(job);
    tether_untie(core, job);
    leave_tier(job);
    index_remove(&core->jobs_by_id, &job->row.id);
    list_leave(&job->in_jobs);
    list_leave(&job->in_pressing);
    list_leave(&job->in_trial);
    list_leave(&job->in_unsettled);
    gang_free(job->gang);
    idset_free(&job->fresh);
    codec_free(job->needs);
    free(job->pinned);
    free(job->row.note);
    free(job);
}
