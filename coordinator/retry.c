/* Running again, in the same job, tasks that did not succeed. The core has forgotten them, so they
 * are read from the store and given back to it. */
#include <inttypes.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/admission.h"
#include "coordinator/request.h"
#include "coordinator/store/contents.h"
#include "coordinator/store/history.h"
#include "proto/model/bytes.h"
#include "proto/model/cargo.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

static const Wire__State drop_states[] = {WIRE__STATE__FAILED, WIRE__STATE__CANCELLED};

struct retry {
    struct server *server;
    struct job_row job;
    uint32_t states;
    struct idset selected;

    struct graph graph;                          /* of the tasks with rows that did not succeed */
    struct idset dropped[COUNT_OF(drop_states)]; /* those without, that are chosen */
    struct idset given_back;                     /* those with, that are */
    uint64_t count;
    bool is_gang;

    int64_t first_failure; /* of those that are not chosen */
    uint64_t first_failure_rank;
};

static bool has_private_folders(const struct retry *retry, const Wire__Spec *spec) {
    struct store *store = retry->server->store;
    return cargo_is_private(spec->cargo, NULL, false) ||
           store_has_task_claims(store, retry->job.id) ||
           (spec->hosting && store_has_calls(store, retry->job.id));
}

static const char *find_fixed_field(const struct retry *retry, const Wire__Spec *spec,
                                    const Wire__Spec *changes) {
    const Wire__Hosting *hosting = changes->hosting;
    const struct {
        bool is_changed;
        const char *what;
    } fields[] = {
        {changes->name != NULL, "name"},
        {changes->has_arguments || changes->has_array || changes->has_records, "tasks"},
        {changes->has_stdin_size, "stdin"},
        {changes->n_limits > 0, "resource limits"},
        {changes->n_after > 0, "place after other jobs"},
        {changes->has_open, "being open"},
        {changes->cargo != NULL, "files"},
        {changes->directory && has_private_folders(retry, spec),
         "directory, since it runs tasks in private folders"},
        {changes->has_ranks || changes->has_foreign, "ranks"},
        {hosting && !spec->hosting, "hosts, since it has no calls"},
        {hosting && (hosting->cargo || hosting->program || hosting->libraries || hosting->shared),
         "worker program"},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].is_changed)
            return fields[i].what;
    return NULL;
}

/* Of two packed messages end to end, the second's fields prevail. */
static Wire__Spec *change_spec(const struct retry *retry, const Wire__Spec *spec,
                               const Wire__Spec *changes, struct error *error) {
    const char *fixed = find_fixed_field(retry, spec, changes);
    if (fixed) {
        fail(error, ERROR_INVALID, "a retry cannot change a job's %s (submit a new job)", fixed);
        return NULL;
    }
    struct buffer overrides = {0};
    struct buffer packed = {0};
    MUST(buffer_append(&overrides, spec->overrides.data, spec->overrides.len) &&
         (!changes->directory || !spec->has_environment ||
          buffer_format(&overrides, "PWD=%s%c", changes->directory, '\0')) &&
         buffer_append(&overrides, changes->overrides.data, changes->overrides.len));
    Wire__Spec last = *changes;
    last.has_overrides = overrides.size > 0;
    last.overrides = bytes_in(&overrides);
    MUST(codec_pack(spec, &packed) && codec_pack(&last, &packed));
    Wire__Spec *changed = spec_unpack(bytes_in(&packed), error);
    buffer_free(&packed);
    buffer_free(&overrides);
    return changed;
}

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
    return true;
}

/* Failures rank by when they came, except that those by dependency come last. */
static void keep_failure(struct retry *retry, uint32_t task, uint64_t rank) {
    if (retry->first_failure == NO_TASK || rank < retry->first_failure_rank) {
        retry->first_failure = task;
        retry->first_failure_rank = rank;
    }
}

static bool count_task(void *context, const struct attempt_row *row) {
    struct retry *retry = context;
    const struct vertex *vertex = graph_find(&retry->graph, row->task);
    retry->count += vertex->chosen;
    if (!vertex->chosen && row->status.state == WIRE__STATE__FAILED)
        keep_failure(retry, row->task, vertex->follows ? UINT64_MAX : row->revision);
    return true;
}

static void choose_dropped(struct retry *retry, size_t kind, struct idset *all_chosen) {
    struct idset dropped = {0};
    struct idset chosen = {0};
    uint32_t left;
    store_read_dropped(retry->server->store, retry->job.id, drop_states[kind], &dropped);
    if (state_is_selected(drop_states[kind], retry->states))
        MUST(idset_move(&dropped, &retry->selected, &retry->dropped[kind]));
    if (drop_states[kind] == WIRE__STATE__FAILED && idset_next(&dropped, 0, &left))
        keep_failure(retry, left, UINT64_MAX);
    retry->count += idset_count(&retry->dropped[kind]);
    MUST(idset_copy(&chosen, &retry->dropped[kind]) &&
         (idset_is_empty(&chosen) || idset_move(&chosen, NULL, all_chosen)));
    idset_free(&chosen);
    idset_free(&dropped);
}

static bool choose(struct retry *retry, struct error *error) {
    struct store *store = retry->server->store;
    uint64_t job = retry->job.id;
    struct idset dropped = {0};
    struct idset chosen = {0};
    store_read_all_dropped(store, job, &dropped);
    for (size_t kind = 0; kind < COUNT_OF(drop_states); kind++)
        choose_dropped(retry, kind, &chosen);
    store_each_unsuccessful(store, job, add_vertex, retry);
    uint32_t unable[2];
    bool all = graph_choose(&retry->graph, &dropped, &chosen, unable);
    store_each_unsuccessful(store, job, count_task, retry);
    idset_free(&chosen);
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
    retry->is_gang = true;
    retry->first_failure = NO_TASK;
    retry->count = retry->count > 0 ? spec->ranks : 0;
    for (size_t kind = 0; kind < COUNT_OF(drop_states); kind++) {
        idset_free(&retry->dropped[kind]);
        store_read_dropped(retry->server->store, retry->job.id, drop_states[kind],
                           &retry->dropped[kind]);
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
    if (retry->is_gang ? row->final : graph_find(&retry->graph, row->task)->chosen) {
        store_admit_row(retry->server->store, retry->server->core, row, core_retry_task);
        MUST(idset_add(&retry->given_back, row->task, row->task));
    }
    return true;
}

static void reopen(struct retry *retry, const struct reopening *reopening) {
    struct server *server = retry->server;
    if (reopening->spec_changed)
        store_write_spec(server->store, retry->job.id, reopening->spec);
    core_reopen(server->core, reopening);
    core_note_record_size(server->core, retry->job.id,
                          store_largest_record(server->store, retry->job.id, 0));
    for (size_t kind = 0; kind < COUNT_OF(drop_states); kind++) {
        store_add_admissions(server->store, retry->job.id, &retry->dropped[kind], clock_wall());
        core_retry_dropped(server->core, retry->job.id, drop_states[kind], &retry->dropped[kind]);
    }
    if (retry->is_gang)
        store_each_attempt(server->store, retry->job.id, 0, give_back, retry);
    else
        store_each_unsuccessful(server->store, retry->job.id, give_back, retry);
    store_add_admissions(server->store, retry->job.id, &retry->given_back, clock_wall());
    server_catch_up(server); /* so that no request in this turn can take the job to have ended */
    local_agent_note_submission(server);
}

static bool retry_with(struct retry *retry, const struct session *session,
                       ProtobufCBinaryData packed, struct error *error) {
    Wire__Spec *changes = codec_unpack(&wire__spec__descriptor, packed.data, packed.len);
    Wire__Spec *old = store_unpack_spec(retry->server->store, retry->job.id);
    Wire__Spec *spec = changes && old ? change_spec(retry, old, changes, error) : NULL;
    if (!changes || !old)
        fail(error, ERROR_PROTOCOL, "the changes to the job are malformed");
    bool done = spec &&
                admission_check_features(retry->server->store, retry->job.id, spec, error) &&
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
    idset_free(&retry.given_back);
    for (size_t kind = 0; kind < COUNT_OF(drop_states); kind++)
        idset_free(&retry.dropped[kind]);
    return done;
}
