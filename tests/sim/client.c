/* A user, who submits until it is stored, adds, retries, meddles, and follows each job from a
 * cursor. */
#include "common/memory.h"
#include "world.h"

static uint64_t id_of(const struct world *world, const struct job *job) {
    return (uint64_t)(job - world->jobs) + 1;
}

static void admit(struct world *world, struct job *job, uint32_t first, uint32_t count) {
    struct idset ids = {.step = job->step};
    MUST(count == 0 || idset_add(&ids, first * job->step, (first + count - 1) * job->step));
    disk_admit(world, job, &ids);
}

static const struct job_row *find_blocker(const struct world *world, const struct job *job) {
    const struct job_row *row = job->after ? &world->jobs[job->after - 1].row : NULL;
    return row && row->ended && !job_has_succeeded(row) ? row : NULL;
}

static void submit(struct world *world, struct job *job) {
    uint64_t id = id_of(world, job);
    uint32_t count = job->spec.open ? (uint32_t)roll(world, job->size) : job->size;
    Wire__Spec spec = workload_spec(job, 0);
    if (world->sabotage == SABOTAGE_IGNORE_PRIORITY)
        spec.priority = 0;
    core_submit(world->core, id, &spec, count, id);
    admit(world, job, 0, count);
    if (find_blocker(world, job))
        core_strand(world->core, id, find_blocker(world, job));
}

static void extend(struct world *world, struct job *job) {
    uint32_t known = disk_task_count(job);
    uint32_t count = (uint32_t)roll(world, job->size - known + 1);
    core_extend(world->core, job->row.id, count, known + count == job->size && one_in(world, 2));
    admit(world, job, known, count);
}

static bool loses_row(const struct job *job, const struct attempt_row *row) {
    return !job->spec.ranks && attempt_leaves_no_trace(row);
}

static void retry(struct world *world, struct job *job) {
    bool changes = one_in(world, 2);
    Wire__Spec spec = workload_spec(job, job->row.edition + changes);
    job->retrying = true;
    job->retries_left--;
    core_reopen(world->core, &(struct reopening){&job->row, &spec, changes, NO_TASK, 0});
    struct idset rowless = {0};
    for (Wire__State state = WIRE__STATE__FAILED; state <= WIRE__STATE__CANCELLED; state++) {
        struct idset ids = {.step = job->step};
        for (uint32_t i = 0; i < disk_task_count(job); i++) {
            const struct attempt_row *row = disk_latest(&job->tasks[i]);
            if (disk_state(job, i * job->step) == state && (!row || loses_row(job, row)))
                MUST(idset_add(&ids, i * job->step, i * job->step));
        }
        core_retry_rowless(world->core, job->row.id, state, &ids);
        MUST(idset_unite(&rowless, &ids));
        idset_free(&ids);
    }
    disk_admit(world, job, &rowless);
    for (const struct task *task = job->tasks; task < job->tasks + job->size; task++) {
        const struct attempt_row *row = disk_latest(task);
        if (row && row->final && !loses_row(job, row) &&
            (job->spec.ranks || row->status.state != WIRE__STATE__SUCCEEDED))
            disk_admit_row(world, row, core_retry_task);
    }
}

static bool may_retry(const struct world *world, const struct job *job) {
    const uint64_t *counts = job->row.counts;
    return job->retries_left > 0 && (job->row.ended || !job->spec.ranks) &&
           !find_blocker(world, job) &&
           counts[WIRE__STATE__FAILED] + counts[WIRE__STATE__CANCELLED] > 0;
}

/* It goes on until the other jobs have ended, which they cannot if it starves them. */
static void tend_flood(struct world *world) {
    bool is_over = true;
    for (size_t i = 0; i < world->job_count; i++)
        is_over = is_over && world->jobs[i].row.ended;
    if (world->flood == FLOOD_DUE) {
        Wire__Spec spec = WIRE__SPEC__INIT;
        spec.priority = world->sabotage == SABOTAGE_FAVOUR_FLOOD;
        struct idset ids = {0};
        MUST(idset_add(&ids, 0, LIMIT_TASKS_PER_JOB - 1));
        core_submit(world->core, FLOOD, &spec, LIMIT_TASKS_PER_JOB, 0);
        core_admit_plain(world->core, FLOOD, &ids);
        world->flood = FLOOD_RISING;
    } else if (is_over) {
        core_cancel(world->core, FLOOD, NULL, 0);
        world->flood = FLOOD_NONE;
    } else {
        core_release(world->core, FLOOD, NULL, 0);
    }
}

/* Each job has a submitter of its own, which is soon back after a break, unless it has gone. */
static void tend_submitter(struct world *world, struct job *job) {
    uint64_t id = id_of(world, job);
    if (job->submitter_connected && world->stormy && one_in(world, 500)) {
        job->submitter_gone = world->weather == WEATHER_STORM && job->stored && one_in(world, 2);
        job->submitter_connected = false;
        core_client_leaves(world->core, id, job->submitter_gone && one_in(world, 2));
    } else if (!job->submitter_connected && !job->submitter_gone &&
               !(job->stored && world->sabotage == SABOTAGE_FORGET_SUBMITTERS)) {
        job->submitter_connected = true;
        core_client_arrives(world->core, id);
    }
}

void client_give_work(struct world *world) {
    struct job *job = &world->jobs[roll(world, (int64_t)world->job_count)];
    for (size_t i = 0; i < world->job_count; i++)
        world->jobs[i].retrying = false;
    if (!job->stored && (!job->after || world->jobs[job->after - 1].stored) && one_in(world, 100))
        submit(world, job);
    else if (job->row.open && one_in(world, 50))
        extend(world, job);
    else if (may_retry(world, job) && one_in(world, 200))
        retry(world, job);
    if (world->flood != FLOOD_NONE)
        tend_flood(world);
}

static void cancel(struct world *world, struct job *job, uint32_t first, uint32_t last) {
    struct idset ids = {0};
    MUST(idset_add(&ids, first, last));
    job->cancelled = true;
    core_cancel(world->core, job->row.id, first == 0 && last > first ? NULL : &ids, 0);
    idset_free(&ids);
}

/* The first machine stays ordinary, so that every job has somewhere to run. Gangs need more. */
static void meddle_with_agent(struct world *world) {
    size_t index = (size_t)roll(world, (int64_t)world->machine_count);
    if (index > 0 && !world->has_gangs && one_in(world, 2))
        core_mark_agent(world->core, world->machines[index].name, one_in(world, 2), NULL);
    else
        core_drain_agent(world->core, world->machines[index].name, NULL);
}

/* The words are not judged here, but finding them must be safe in any state. */
static void ask_why(struct world *world, const struct job *job) {
    struct buffer text = {0};
    core_explain(world->core, job->row.id, &text);
    core_explain_waits(world->core, job->row.id, &text);
    core_explain_task(world->core, job->row.id, (uint32_t)roll(world, job->size), &text);
    buffer_free(&text);
}

void client_meddle(struct world *world) {
    for (size_t i = 0; i < world->job_count; i++)
        tend_submitter(world, &world->jobs[i]);
    struct job *job = &world->jobs[roll(world, (int64_t)world->job_count)];
    bool meddles = world->stormy && world->weather == WEATHER_STORM;
    uint32_t last = (job->size - 1) * job->step;
    uint32_t some = one_in(world, 3) ? 0 : (uint32_t)roll(world, job->size);
    /* A task that fits nowhere is given up only once all the others are done. */
    if (job->has_misfit && job_unfinished(&job->row) == 1 && disk_task_count(job) == job->size)
        cancel(world, job, last, last);
    if (one_in(world, 10))
        core_release(world->core, id_of(world, job), NULL, 0);
    else if (one_in(world, 30))
        ask_why(world, job);
    else if (meddles && one_in(world, 400))
        meddle_with_agent(world);
    else if (meddles && job->stored && one_in(world, 500))
        cancel(world, job, some, some + (uint32_t)roll(world, job->size));
}

void client_watch(struct world *world) {
    struct job *job = &world->jobs[roll(world, (int64_t)world->job_count)];
    if (job->cursor == job->row.revision)
        return;
    for (struct task *task = job->tasks; task < job->tasks + job->size; task++) {
        for (uint32_t number = 1; disk_row(task, number); number++) {
            const struct attempt_row *row = disk_row(task, number);
            if (row->final && row->revision > job->cursor) {
                task->results_seen++;
                task->revision_seen = row->revision;
            }
        }
    }
    job->cursor = job->row.revision;
}
