/* Running again, in the same job, tasks that did not succeed. The core has forgotten them, so they
 * are read from the store and given back to it. */
#include <inttypes.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/admission.h"
#include "coordinator/amendment.h"
#include "coordinator/request.h"
#include "coordinator/store/history.h"
#include "proto/model/codec.h"

static const Wire__State ends[] = {WIRE__STATE__FAILED, WIRE__STATE__CANCELLED};

/* What is needed of the final attempt of a task that did not succeed. */
struct fall {
    uint64_t revision;
    Wire__State state;
    bool leaves_no_trace;
};

struct retry {
    struct server *server;
    struct job_row job;
    uint32_t states;
    struct idset selected;

    struct graph graph;  /* of the tasks with rows that did not succeed */
    struct buffer falls; /* one for each of its vertices */

    /* The chosen. Those that never ran start again without rows, which is far less to write. */
    struct idset rowless[STATE_COUNT]; /* by how they ended */
    struct idset with_rows;
    uint64_t count;

    int64_t first_failure; /* of those that are not chosen */
    uint64_t first_failure_rank;
};

static bool add_vertex(void *context, const struct attempt_row *row) {
    struct retry *retry = context;
    Wire__Record *terms =
        retry->job.scattered ? store_unpack_terms(retry->server->store, row->job, row->task) : NULL;
    struct vertex *vertex = graph_add(&retry->graph, row->task, terms ? terms->after : NULL,
                                      terms ? terms->n_after : 0);
    vertex->chosen = idset_contains(&retry->selected, row->task) &&
                     state_is_selected(row->status.state, retry->states);
    vertex->follows = row->status.reason == WIRE__REASON__DEPENDENCY;
    codec_free(terms);
    struct fall fall = {row->revision, row->status.state, attempt_leaves_no_trace(row)};
    MUST(buffer_append(&retry->falls, &fall, sizeof fall));
    return true;
}

/* Failures rank by when they came, except that those by dependency come last. */
static void keep_failure(struct retry *retry, uint32_t task, uint64_t rank) {
    if (retry->first_failure == NO_TASK || rank < retry->first_failure_rank) {
        retry->first_failure = task;
        retry->first_failure_rank = rank;
    }
}

static void gather_chosen(struct retry *retry) {
    const struct fall *fall = BUFFER_ITEMS(&retry->falls, struct fall);
    BUFFER_EACH (vertex, &retry->graph.vertices, const struct vertex) {
        struct idset *set =
            fall->leaves_no_trace ? &retry->rowless[fall->state] : &retry->with_rows;
        set->step = retry->selected.step;
        if (vertex->chosen)
            MUST(idset_add(set, vertex->task, vertex->task));
        else if (fall->state == WIRE__STATE__FAILED)
            keep_failure(retry, vertex->task, vertex->follows ? UINT64_MAX : fall->revision);
        fall++;
    }
}

/* Fills an empty set. */
static void choose_dropped(struct retry *retry, Wire__State state, struct idset *chosen) {
    struct idset dropped = {0};
    uint32_t left;
    store_read_dropped(retry->server->store, retry->job.id, state, &dropped);
    if (state_is_selected(state, retry->states))
        MUST(idset_move(&dropped, &retry->selected, chosen));
    if (state == WIRE__STATE__FAILED && idset_next(&dropped, 0, &left))
        keep_failure(retry, left, UINT64_MAX);
    idset_free(&dropped);
}

static bool choose(struct retry *retry, struct error *error) {
    struct store *store = retry->server->store;
    uint64_t job = retry->job.id;
    struct idset dropped = {0};
    struct idset chosen[COUNT_OF(ends)] = {0};
    struct idset all_chosen = {0};
    store_read_all_dropped(store, job, &dropped);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        choose_dropped(retry, ends[i], &chosen[i]);
        MUST(idset_unite(&all_chosen, &chosen[i]));
    }
    store_each_unsuccessful(store, job, 0, add_vertex, retry);
    uint32_t unable[2];
    bool all = graph_choose(&retry->graph, &dropped, &all_chosen, unable);
    gather_chosen(retry);
    retry->count = idset_count(&retry->with_rows);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        MUST(idset_unite(&retry->rowless[ends[i]], &chosen[i]));
        retry->count += idset_count(&retry->rowless[ends[i]]);
        idset_free(&chosen[i]);
    }
    idset_free(&all_chosen);
    idset_free(&dropped);
    return all || fail(error, ERROR_INVALID,
                       "task %" PRIu64 ".%" PRIu32 " waits for task %" PRIu64 ".%" PRIu32
                       ", which did not succeed: retry that too",
                       job, unable[0], job, unable[1]);
}

/* To choose one rank is to choose them all, even those that succeeded. */
static bool choose_gang(struct retry *retry, const Wire__Spec *spec, struct error *error) {
    if (spec->foreign)
        return fail(error, ERROR_INVALID,
                    "another launcher started the ranks of job %" PRIu64 ": run that again",
                    retry->job.id);
    if (!choose(retry, error))
        return false;
    retry->first_failure = NO_TASK;
    retry->count = retry->count > 0 ? spec->ranks : 0;
    idset_free(&retry->with_rows);
    store_read_undropped(retry->server->store, retry->job.id, &retry->with_rows);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        idset_free(&retry->rowless[ends[i]]);
        store_read_dropped(retry->server->store, retry->job.id, ends[i], &retry->rowless[ends[i]]);
    }
    return true;
}

static bool check_blocker(const struct retry *retry, const Wire__Spec *spec, struct error *error) {
    struct job_row blocker;
    return !admission_find_blocker(retry->server->store, spec, &blocker) ||
           fail(error, ERROR_INVALID,
                "job %" PRIu64 " waits for job %" PRIu64
                ", which did not succeed (`halter retry %" PRIu64 "` first)",
                retry->job.id, blocker.id, blocker.id);
}

static bool give_back(void *context, const struct attempt_row *row) {
    struct retry *retry = context;
    uint32_t next;
    bool wanted = idset_next(&retry->with_rows, row->task, &next);
    if (wanted && next == row->task && row->final)
        store_admit_row(retry->server->store, retry->server->core, row, core_retry_task);
    return wanted;
}

static void give_back_rowless(struct retry *retry) {
    struct server *server = retry->server;
    struct idset all = {0};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        core_retry_rowless(server->core, retry->job.id, ends[i], &retry->rowless[ends[i]]);
        MUST(idset_unite(&all, &retry->rowless[ends[i]]));
    }
    store_add_admissions(server->store, retry->job.id, &all, clock_wall());
    if (!idset_is_empty(&all))
        store_readmit_tasks(server->store, server->core, retry->job.id, &all);
    idset_free(&all);
}

static void reopen(struct retry *retry, const struct reopening *reopening) {
    struct server *server = retry->server;
    uint64_t job = retry->job.id;
    if (reopening->spec_changed)
        store_write_spec(server->store, job, reopening->spec);
    core_reopen(server->core, reopening);
    core_note_record_size(server->core, job, store_largest_record(server->store, job, 0));
    give_back_rowless(retry);
    uint32_t first;
    if (idset_next(&retry->with_rows, 0, &first))
        (reopening->spec->ranks ? store_each_attempt : store_each_unsuccessful)(
            server->store, job, first, give_back, retry);
    store_add_admissions(server->store, job, &retry->with_rows, clock_wall());
    server_catch_up(server); /* so that no request in this turn can take the job to have ended */
    local_agent_note_submission(server);
}

static bool retry_with(struct retry *retry, const struct session *session,
                       ProtobufCBinaryData packed, struct error *error) {
    Wire__Spec *changes = codec_unpack(&wire__spec__descriptor, packed.data, packed.len);
    Wire__Spec *old = store_unpack_spec(retry->server->store, retry->job.id);
    Wire__Spec *spec =
        changes && old ? amendment_apply(retry->server->store, retry->job.id, old, changes, error)
                       : NULL;
    if (!changes || !old)
        fail(error, ERROR_PROTOCOL, "the changes to the job are malformed");
    bool done = spec &&
                (packed.len == 0 || /* what an earlier release admitted may run again as it is */
                 admission_check_features(retry->server->store, retry->job.id, spec, error)) &&
                (spec->ranks ? choose_gang(retry, spec, error) : choose(retry, error)) &&
                (!retry->count || check_blocker(retry, spec, error));
    if (done && retry->count > 0)
        reopen(retry, &(struct reopening){.row = &retry->job,
                                          .spec = spec,
                                          .spec_changed = packed.len > 0,
                                          .first_failure = retry->first_failure,
                                          .tether = changes->tethered ? session->client : 0});
    codec_free(spec);
    codec_free(old);
    codec_free(changes);
    return done;
}

bool request_retry(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct server *server = reply->server;
    const Wire__Selection *selection = request->retry->selection;
    struct retry retry = {server, .states = selection->states, .first_failure = NO_TASK};
    server_catch_up(server);
    bool done = request_select(server->store, selection, &retry.selected, error) &&
                (store_read_job(server->store, selection->job, &retry.job) ||
                 reply_fail_no_job(selection->job, error)) &&
                retry_with(&retry, reply->session, request->retry->changes, error);
    reply->wire.count = retry.count;
    graph_free(&retry.graph);
    idset_free(&retry.selected);
    buffer_free(&retry.falls);
    idset_free(&retry.with_rows);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        idset_free(&retry.rowless[ends[i]]);
    return done;
}
