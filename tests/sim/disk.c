/* The rows that have been committed. */
#include <stdlib.h>

#include "common/memory.h"
#include "proto/model/status.h"
#include "world.h"

struct attempt_row *disk_row(const struct task *task, uint32_t number) {
    bool exists = number > 0 && number <= BUFFER_COUNT(&task->rows, struct attempt_row);
    return exists ? &BUFFER_ITEMS(&task->rows, struct attempt_row)[number - 1] : NULL;
}

struct attempt_row *disk_latest(const struct task *task) {
    return disk_row(task, (uint32_t)BUFFER_COUNT(&task->rows, struct attempt_row));
}

uint32_t disk_task_count(const struct job *job) {
    uint64_t count = 0;
    for (size_t state = 0; state < STATE_COUNT; state++)
        count += job->row.counts[state];
    return (uint32_t)count;
}

Wire__State disk_state(const struct job *job, uint32_t id) {
    const struct attempt_row *row = disk_latest(&job->tasks[id / job->step]);
    for (Wire__State state = 0; !row && state <= WIRE__STATE__CANCELLED; state++)
        if (idset_contains(&job->dropped[state], id))
            return state;
    return row ? attempt_task_state(row) : WIRE__STATE__WAITING;
}

static void delete_rows(struct task *task) {
    BUFFER_EACH (row, &task->rows, struct attempt_row) {
        free(row->agent);
        status_clear(&row->status);
    }
    buffer_free(&task->rows);
}

static void write_drop(struct world *world, const struct drop *drop) {
    if (drop->job == FLOOD)
        return;
    struct job *job = &world->jobs[drop->job - 1];
    MUST(idset_remove(&job->dropped[WIRE__STATE__FAILED], &drop->ids) &&
         idset_remove(&job->dropped[WIRE__STATE__CANCELLED], &drop->ids));
    if (drop->state != WIRE__STATE__WAITING) {
        MUST(idset_unite(&job->dropped[drop->state], &drop->ids));
        return;
    }
    for (uint32_t i = 0; i < job->size; i++) {
        struct task *task = &job->tasks[i];
        if (disk_latest(task) && idset_contains(&drop->ids, i * job->step)) {
            task->retries++;
            world->tally.erasures++;
            delete_rows(task);
        }
    }
}

static void write_job(struct world *world, const struct job_row *row) {
    if (row->id == FLOOD)
        return;
    struct job *job = &world->jobs[row->id - 1];
    check_job_row(world, job, row);
    bool is_stranded = row->cutoff == CUTOFF_STRANDED;
    if (row->cutoff && !job->row.cutoff)
        ++*(is_stranded ? &world->tally.strandings : &world->tally.cutoffs);
    job->cancelled |= row->cutoff && !is_stranded;
    job->has_failed |= row->ended && !job_has_succeeded(row);
    job->stored = true;
    job->row = *row;
    job->row.note = NULL;
}

static void write_attempt(struct world *world, const struct attempt_row *row) {
    if (row->job == FLOOD)
        return;
    struct task *task = world_task(world, row->job, row->task);
    check_row(world, task, row);
    while (!disk_row(task, row->number))
        MUST(buffer_append(&task->rows, &(struct attempt_row){0}, sizeof *row));
    struct attempt_row *stored = disk_row(task, row->number);
    struct attempt_row old = *stored;
    *stored = *row;
    stored->agent = old.agent;
    stored->status = old.status;
    must_replace(&stored->agent, row->agent);
    status_copy(&stored->status, &row->status);

    task->retries += old.final;
    task->reruns += old.final && old.status.reason == WIRE__REASON__EXIT;
    world->tally.retries += old.final;
    world->tally.dependency_failures += row->status.reason == WIRE__REASON__DEPENDENCY;
    bool was_lost = old.status.reason == WIRE__REASON__LOST;
    world->tally.losses += !was_lost && row->status.reason == WIRE__REASON__LOST;
    world->tally.revivals += was_lost && row->stage == STAGE_ASSIGNED;
    world->tally.recalls += old.assignment && old.assignment != row->assignment;
    world->tally.doubts += row->stage == STAGE_DOUBTED;
}

static void delete_agent(struct world *world, uint64_t incarnation) {
    struct agent_row *rows = BUFFER_ITEMS(&world->agent_rows, struct agent_row);
    for (size_t i = 0, count = BUFFER_COUNT(&world->agent_rows, struct agent_row); i < count; i++) {
        if (rows[i].incarnation == incarnation) {
            free(rows[i].name);
            rows[i] = rows[count - 1];
            world->agent_rows.size -= sizeof *rows;
            return;
        }
    }
}

void disk_commit(struct world *world, const struct effects *effects) {
    for (size_t i = 0; i < BUFFER_COUNT(&effects->departures, struct departure); i++)
        delete_agent(world, BUFFER_ITEMS(&effects->departures, struct departure)[i].incarnation);
    for (size_t i = 0; i < BUFFER_COUNT(&effects->agents, void *); i++) {
        struct agent_row row = *BUFFER_ITEMS(&effects->agents, const struct agent_row *)[i];
        delete_agent(world, row.incarnation);
        row.name = row.host = must_copy(row.name);
        row.tags = world->machines[row.name[1] - '0'].tags;
        MUST(buffer_append(&world->agent_rows, &row, sizeof row));
    }
    for (size_t i = 0; i < BUFFER_COUNT(&effects->jobs, void *); i++)
        write_job(world, BUFFER_ITEMS(&effects->jobs, void *)[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&effects->drops, struct drop); i++)
        write_drop(world, &BUFFER_ITEMS(&effects->drops, struct drop)[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&effects->attempts, void *); i++)
        write_attempt(world, BUFFER_ITEMS(&effects->attempts, void *)[i]);
    for (size_t i = 0; i < BUFFER_COUNT(&effects->attempts, void *); i++)
        check_priority(world, BUFFER_ITEMS(&effects->attempts, void *)[i]);
    if (effects->jobs.size > 0 || effects->attempts.size > 0)
        check_commit(world);
}

/* As in coordinator/store/terms.c. False if it has none. */
static bool read_terms(const struct job *job, uint32_t id, bool is_forgiving,
                       Wire__State states[MAX_AFTER], struct terms *terms) {
    const struct task *task = &job->tasks[id / job->step];
    for (size_t i = 0; i < task->after_count; i++) {
        states[i] = disk_state(job, task->after[i]);
        if (is_forgiving && states[i] != WIRE__STATE__SUCCEEDED)
            states[i] = WIRE__STATE__WAITING;
    }
    *terms = (struct terms){task->has_needs ? &task->needs : NULL, task->after, states,
                            task->after_count};
    return task->has_needs || task->after_count > 0;
}

void disk_admit(struct world *world, struct job *job, struct idset *ids) {
    uint64_t job_id = (uint64_t)(job - world->jobs) + 1;
    struct idset plain = {.step = job->step};
    while (!idset_is_empty(ids)) {
        uint32_t id = idset_take(ids);
        Wire__State states[MAX_AFTER];
        struct terms terms;
        bool has_terms = read_terms(job, id, job->retrying, states, &terms);
        if (job->stored && world->sabotage == SABOTAGE_FORGET_EDGES)
            terms.after_count = 0;
        if (has_terms)
            core_admit_task(world->core, job_id, id, &terms);
        else
            MUST(idset_add(&plain, id, id));
    }
    core_admit_plain(world->core, job_id, &plain);
    idset_free(ids);
}

void disk_admit_row(struct world *world, const struct attempt_row *row,
                    void (*admit)(struct core *, const struct attempt_row *,
                                  const struct terms *)) {
    Wire__State states[MAX_AFTER];
    struct terms terms;
    bool has_terms = read_terms(&world->jobs[row->job - 1], row->task, true, states, &terms);
    admit(world->core, row, has_terms ? &terms : NULL);
}

/* As in coordinator/store/rowless.c, it trusts a job that is not scattered. */
static void restore_job(struct world *world, struct job *job) {
    struct idset fresh = {.step = job->step};
    for (uint32_t i = 0; i < disk_task_count(job); i++) {
        if (disk_latest(&job->tasks[i]) && !job->row.scattered)
            fresh.ranges.size = 0;
        if (!disk_latest(&job->tasks[i]) && disk_state(job, i * job->step) == WIRE__STATE__WAITING)
            MUST(idset_add(&fresh, i * job->step, i * job->step));
    }
    Wire__Spec spec = workload_spec(job, job->row.edition);
    if (world->sabotage == SABOTAGE_FORGET_GANGS && job->row.revision == 0)
        spec.ranks = 0;
    core_restore_job(world->core, &job->row, &spec);
    disk_admit(world, job, &fresh);
    for (const struct task *task = job->tasks; task < job->tasks + job->size; task++)
        for (uint32_t number = 1; disk_row(task, number); number++)
            if (disk_row(task, number)->stage != STAGE_CLOSED)
                disk_admit_row(world, disk_row(task, number), core_restore_attempt);
}

void disk_restore(struct world *world) {
    world->core = core_new(world->lease, (world->blocks_claimed++ << 32) + 1, world->now);
    for (size_t i = 0; i < BUFFER_COUNT(&world->agent_rows, struct agent_row); i++)
        core_restore_agent(world->core, &BUFFER_ITEMS(&world->agent_rows, struct agent_row)[i]);
    for (struct job *job = world->jobs; job < world->jobs + world->job_count; job++)
        if (job->stored && !job->row.ended)
            restore_job(world, job);
}

void disk_free(struct world *world) {
    while (world->agent_rows.size > 0)
        delete_agent(world, BUFFER_ITEMS(&world->agent_rows, struct agent_row)->incarnation);
    buffer_free(&world->agent_rows);
    for (struct job *job = world->jobs; job < world->jobs + world->job_count; job++) {
        for (size_t state = 0; state < STATE_COUNT; state++)
            idset_free(&job->dropped[state]);
        for (struct task *task = job->tasks; task < job->tasks + job->size; task++)
            delete_rows(task);
    }
}
