/* Adding tasks to an open job, and closing it. Nothing is stored until all is known to be sound. */
#include <inttypes.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/admission.h"
#include "coordinator/request.h"
#include "coordinator/store/history.h"
#include "proto/model/codec.h"
#include "proto/model/conflict.h"
#include "proto/model/spec.h"

struct extension {
    struct server *server;
    const Wire__Extend *request;
    struct idset ids;      /* all of the job's, the new ones too */
    struct buffer records; /* Wire__Record * */
    bool has_edges;
};

static bool read_records(struct extension *extension, struct error *error) {
    struct store *store = extension->server->store;
    const Wire__Extend *request = extension->request;
    struct graph graph = {0};
    Wire__Spec *spec = store_unpack_spec(store, request->job);
    bool sound = spec || reply_fail_no_job(request->job, error);
    for (uint32_t i = 0; sound && i < request->n_records; i++) {
        Wire__Record *record = spec_unpack_record(request->records[i], error);
        MUST(buffer_append(&extension->records, &record, sizeof(void *)));
        sound = record && spec_check_runnable(spec, record, error) &&
                (!record->call || conflict_check(spec, true, error)) &&
                admission_note_task(store, request->job, &extension->ids, request->first_task + i,
                                    record, &graph, error);
    }
    extension->has_edges = graph.edges.size > 0;
    sound = sound && admission_check_graph(store, request->job, &graph, error);
    graph_free(&graph);
    codec_free(spec);
    return sound;
}

static void admit(const struct extension *extension) {
    struct server *server = extension->server;
    const Wire__Extend *request = extension->request;
    Wire__Record **records = BUFFER_ITEMS(&extension->records, Wire__Record *);
    for (uint32_t i = 0; i < request->n_records; i++)
        submit_store_record(server->store, request->job, request->first_task + i,
                            request->records[i], records[i]);
    store_write_ids(server->store, request->job, &extension->ids);
    if (request->first_task == 0)
        submit_name_after(server->store, request->job, records[0]);

    struct idset added = {0};
    MUST(idset_add(&added, request->first_task,
                   request->first_task + (uint32_t)request->n_records - 1));
    store_add_admissions(server->store, request->job, &added, clock_wall());
    core_extend(server->core, request->job, request->n_records, false);
    store_admit_tasks(server->store, server->core, request->job, &added);
    local_agent_note_submission(server);
}

static bool is_open(const struct server *server, uint64_t job) {
    const struct job_row *row = core_job(server->core, job);
    return row && row->open;
}

static bool fail_closed(uint64_t job, struct error *error) {
    return fail(error, ERROR_INVALID, "job %" PRIu64 " is closed, and takes no more tasks", job);
}

static bool add_tasks(struct extension *extension, struct error *error) {
    const Wire__Extend *request = extension->request;
    uint64_t known = idset_count(&extension->ids);
    if (!is_open(extension->server, request->job))
        return fail_closed(request->job, error);
    if (request->first_task != known)
        return fail(error, ERROR_BUSY,
                    "the next task of job %" PRIu64 " is %" PRIu64 ", not %" PRIu32
                    ": another client has added to it",
                    request->job, known, request->first_task);
    if (known + request->n_records > LIMIT_TASKS_PER_JOB)
        return fail(error, ERROR_LIMIT, "a job can have at most %" PRIu64 " tasks",
                    LIMIT_TASKS_PER_JOB);
    idset_free(&extension->ids);
    MUST(idset_add(&extension->ids, 0, (uint32_t)(known + request->n_records - 1)));
    if (!read_records(extension, error))
        return false;
    /* The tasks that they wait for may have ended in this turn, and the job with them. */
    if (extension->has_edges)
        server_catch_up(extension->server);
    if (!is_open(extension->server, request->job))
        return fail_closed(request->job, error);
    admit(extension);
    return true;
}

bool request_extend(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct server *server = reply->server;
    struct extension extension = {server, request->extend, .has_edges = false};
    uint64_t job = request->extend->job;
    if (!store_has_job(server->store, job) || !store_read_ids(server->store, job, &extension.ids))
        return reply_fail_no_job(job, error);
    bool done = request->extend->n_records == 0 || add_tasks(&extension, error);
    if (done && request->extend->close && is_open(server, job))
        core_extend(server->core, job, 0, true);
    reply->wire.count = idset_count(&extension.ids);

    for (void *record; buffer_take(&extension.records, &record, sizeof record);)
        codec_free(record);
    buffer_free(&extension.records);
    idset_free(&extension.ids);
    return done;
}
