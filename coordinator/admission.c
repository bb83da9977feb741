#include "coordinator/admission.h"

#include <inttypes.h>

#include "common/memory.h"
#include "proto/model/conflict.h"

enum {
    CYCLE_NAMED = 6
};

static void add_name(void *text, const Wire__Label *label) {
    MUST(!label->name || buffer_format(text, " (%.40s)", label->name));
}

/* Without its job's id, which a job that is refused never comes to have. */
static void name_task(struct store *store, uint64_t job, uint32_t task, struct buffer *text) {
    MUST(buffer_format(text, "task %" PRIu32, task));
    store_visit_label(store, job, task, add_name, text);
}

bool admission_note_task(struct store *store, uint64_t job, const struct idset *ids, uint32_t task,
                         const Wire__Record *record, struct graph *graph, struct error *error) {
    for (size_t i = 0; i < record->n_after; i++) {
        if (idset_contains(ids, record->after[i]))
            continue;
        struct buffer name = {0};
        name_task(store, job, task, &name);
        fail(error, ERROR_INVALID, "%s is to run after task %" PRIu32 ", but there is no such task",
             (char *)name.data, record->after[i]);
        buffer_free(&name);
        return false;
    }
    if (record->n_after > 0)
        graph_add(graph, task, record->after, record->n_after);
    return true;
}

bool admission_check_graph(struct store *store, uint64_t job, struct graph *graph,
                           struct error *error) {
    struct buffer cycle = {0};
    if (!graph_find_cycle(graph, &cycle))
        return true;
    const uint32_t *tasks = BUFFER_ITEMS(&cycle, uint32_t);
    size_t length = BUFFER_COUNT(&cycle, uint32_t);
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(length, CYCLE_NAMED); i++) {
        name_task(store, job, tasks[i], &text);
        MUST(buffer_format(&text, "%s waits for ", i > 0 ? ", which" : ""));
    }
    if (length > CYCLE_NAMED)
        MUST(buffer_format(&text, "%zu more in turn, and the last for ", length - CYCLE_NAMED));
    name_task(store, job, tasks[0], &text);
    fail(error, ERROR_INVALID, "the tasks' dependencies form a cycle: %s", (char *)text.data);
    buffer_free(&text);
    buffer_free(&cycle);
    return false;
}

struct check {
    struct store *store;
    uint64_t job;
    const struct idset *ids;
    struct graph graph;
    bool passes;
    struct error *error;
};

static bool check_task(void *context, uint32_t task, const Wire__Record *record) {
    struct check *check = context;
    check->passes = admission_note_task(check->store, check->job, check->ids, task, record,
                                        &check->graph, check->error);
    return check->passes;
}

static bool check_tasks(struct store *store, uint64_t job, const struct idset *ids,
                        struct error *error) {
    struct check check = {store, job, ids, .passes = true, .error = error};
    store_each_terms(store, job, ids, check_task, &check);
    bool passes = check.passes && admission_check_graph(store, job, &check.graph, error);
    graph_free(&check.graph);
    return passes;
}

/* A job can come only after earlier ones, so jobs form no cycle. */
static bool check_jobs(struct store *store, uint64_t job, const Wire__Spec *spec,
                       struct error *error) {
    for (size_t i = 0; i < spec->n_after; i++)
        if (spec->after[i] >= job || !store_has_job(store, spec->after[i]))
            return fail(error, ERROR_NOT_FOUND,
                        "there is no job %" PRIu64 " to run after (`halter status` lists them)",
                        spec->after[i]);
    return true;
}

bool admission_find_blocker(struct store *store, const Wire__Spec *spec, struct job_row *blocker) {
    for (size_t i = 0; i < spec->n_after; i++)
        if (store_read_job(store, spec->after[i], blocker) && blocker->ended &&
            !job_has_succeeded(blocker))
            return true;
    return false;
}

bool admission_check_features(struct store *store, uint64_t job, const Wire__Spec *spec,
                              struct error *error) {
    return conflict_check(spec, spec->hosting && store_has_calls(store, job), error);
}

static bool check_open(const Wire__Spec *spec, const struct idset *ids, struct error *error) {
    uint32_t beyond;
    bool counts_from_zero = idset_step(ids) == 1 && !idset_next(ids, idset_count(ids), &beyond);
    return !spec->open || (spec->records && counts_from_zero) ||
           fail(error, ERROR_INVALID,
                "an open job cannot be an array: its tasks are numbered from 0 as they are added");
}

static bool check_ranks(const Wire__Spec *spec, const struct idset *ids, struct error *error) {
    return spec->ranks == 0 ||
           (idset_count(ids) == spec->ranks &&
            idset_count_below(ids, spec->ranks) == spec->ranks) ||
           fail(error, ERROR_PROTOCOL, "an MPI job's tasks are not its ranks");
}

bool admission_submit(struct session *session, uint64_t job, const Wire__Spec *spec,
                      struct idset *ids, struct error *error) {
    struct store *store = session->server->store;
    struct core *core = session->server->core;
    if (!admission_check_features(store, job, spec, error) || !check_open(spec, ids, error) ||
        !check_ranks(spec, ids, error) || !check_jobs(store, job, spec, error) ||
        (spec->records && !check_tasks(store, job, ids, error)))
        return false;
    struct job_row blocker;
    /* The store may be behind the core, by a retry that came in this turn. */
    if (spec->n_after > 0)
        server_catch_up(session->server);
    const struct job_row *row = core_submit(core, job, spec, idset_count(ids), session->client);
    store_admit_tasks(store, core, job, ids);
    if (admission_find_blocker(store, spec, &blocker))
        core_strand(core, job, &blocker);
    store_write_job(store, row);
    return true;
}
