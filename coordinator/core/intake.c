/* How jobs and tasks come into the core: submitted, added, restored or retried. */
#include <assert.h>

#include "common/memory.h"
#include "coordinator/core/internal.h"
#include "proto/model/status.h"

const struct job_row *core_submit(struct core *core, uint64_t job_id, const Wire__Spec *spec,
                                  uint64_t tasks, uint64_t client) {
    struct job_row row = {
        .id = job_id,
        .submitted = core->date,
        .counts[WIRE__STATE__WAITING] = tasks,
        .first_failure = NO_TASK,
        .met_ordinary_agent = agent_has_ordinary(core),
        .open = spec->open,
        .submitter = spec->tethered ? client : 0,
    };
    struct job *job = job_new(core, &row, spec);
    list_join(&core->changed_jobs, &job->in_changed);
    return &job->row;
}

void core_extend(struct core *core, uint64_t job_id, uint64_t tasks, bool close) {
    struct job *job = job_find(core, job_id);
    assert(job->row.open);
    job->row.counts[WIRE__STATE__WAITING] += tasks;
    job->row.open = !close;
    job_touch(core, job);
}

void core_restore_job(struct core *core, const struct job_row *row, const Wire__Spec *spec) {
    job_new(core, row, spec);
    core->halted_tasks += row->counts[WIRE__STATE__HALTED];
}

void core_note_record_size(struct core *core, uint64_t job_id, uint64_t size) {
    struct job *job = job_find(core, job_id);
    job->largest_record = MAX(job->largest_record, size);
}

void core_admit_plain(struct core *core, uint64_t job_id, struct idset *ids) {
    struct job *job = job_find(core, job_id);
    job->fresh_count += idset_count(ids);
    MUST(idset_unite(&job->fresh, ids));
    idset_free(ids);
    lane_refresh(core, job->common);
    job_reconsider(core, job);
}

static struct attempt *admit(struct job *job, uint32_t task, const struct terms *terms) {
    struct attempt *attempt =
        attempt_new(terms ? lane_get(job, terms->needs) : job->common, task, 1);
    if (terms) {
        attempt_index(attempt);
        dependency_await_tasks(attempt, terms);
    }
    return attempt;
}

void core_admit_task(struct core *core, uint64_t job_id, uint32_t task, const struct terms *terms) {
    struct job *job = job_find(core, job_id);
    struct attempt *attempt = admit(job, task, terms);
    job->row.scattered = true;
    attempt->is_untried = true;
    attempt_enqueue(core, attempt);
}

static struct attempt *admit_row(struct core *core, const struct attempt_row *row,
                                 const struct terms *terms) {
    struct attempt *attempt = admit(job_find(core, row->job), row->task, terms);
    attempt->row = *row;
    attempt->row.agent = must_copy(row->agent);
    wire__status__init(&attempt->row.status);
    status_copy(&attempt->row.status, &row->status);
    return attempt;
}

void core_restore_attempt(struct core *core, const struct attempt_row *row,
                          const struct terms *terms) {
    struct agent *agent = agent_of_incarnation(core, row->incarnation);
    assert(agent || row->stage == STAGE_QUEUED || row->stage == STAGE_DETAINED);
    struct attempt *attempt = admit_row(core, row, terms);
    struct gang *gang = attempt->job->gang;
    if (gang) {
        gang->is_uncharged = true;
        culprit_restore(attempt);
    }
    if (row->stage == STAGE_ASSIGNED || (row->status.reason == WIRE__REASON__LOST && !gang))
        MUST(index_add(&core->attempts_by_assignment, &attempt->row.assignment));

    if (row->stage == STAGE_ASSIGNED)
        attempt_place(core, attempt, agent);
    else if (gang && row->stage == STAGE_DETAINED)
        list_append(&gang->detained, &attempt->in_job);
    else if (row->stage == STAGE_DOUBTED)
        blame_doubt(core, attempt, posting_get(core, attempt->job, agent));
    else
        attempt_enqueue(core, attempt);
}

void core_reopen(struct core *core, const struct reopening *reopening) {
    struct job *job = job_find(core, reopening->row->id);
    if (!job) {
        struct job_row row = *reopening->row;
        row.ended = 0;
        row.submitter = 0;
        row.note = NULL;
        row.met_ordinary_agent = agent_has_ordinary(core);
        job = job_new(core, &row, reopening->spec);
    } else if (reopening->spec_changed) {
        job_specify(core, job, reopening->spec);
    }
    job->row.edition += reopening->spec_changed;
    job->row.first_failure = reopening->first_failure;
    job->row.failures = 0;
    job->row.truncated = false;
    job->row.cutoff = CUTOFF_NONE;
    if (reopening->tether) {
        tether_untie(core, job);
        job->row.submitter = reopening->tether;
        tether_tie(core, job);
    }
    job_touch(core, job);
}

/* The task starts afresh, with all of its retries. If its last attempt took place, that keeps its
 * revision, so that a client which has seen it end is not told again. */
void core_retry_task(struct core *core, const struct attempt_row *last, const struct terms *terms) {
    assert(last->final);
    struct attempt_row row = {.job = last->job,
                              .task = last->task,
                              .number = last->number,
                              .stage = STAGE_QUEUED,
                              .status = WIRE__STATUS__INIT};
    if (attempt_took_place(last)) {
        row.revision = last->revision;
        row.assignment = last->assignment;
        row.agent = last->agent;
        row.status = last->status;
    }
    struct attempt *attempt = admit_row(core, &row, terms);
    struct job_row *job = &attempt->job->row;
    job->counts[last->status.state]--;
    job->counts[WIRE__STATE__WAITING]++;
    job->leftovers -= last->status.leftovers > 0;
    attempt_touch(core, attempt);
    attempt_enqueue(core, attempt);
}

void core_retry_rowless(struct core *core, uint64_t job_id, Wire__State was,
                        const struct idset *ids) {
    struct job *job = job_find(core, job_id);
    uint64_t count = idset_count(ids);
    if (count == 0)
        return;
    struct drop drop = {.job = job_id, .state = WIRE__STATE__WAITING};
    MUST(idset_copy(&drop.ids, ids) && buffer_append(&core->effects.drops, &drop, sizeof drop));
    job->row.counts[was] -= count;
    job->row.counts[WIRE__STATE__WAITING] += count;
    job->row.scattered = true;
}
