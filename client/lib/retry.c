/* Running again what did not succeed. The job's handle then has to forget that it had ended. */
#include <stdlib.h>

#include "client/lib/client.h"
#include "client/lib/draft.h"
#include "client/lib/job.h"
#include "client/lib/selection.h"
#include "client/lib/task.h"
#include "client/lib/tether.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

/* The farm refuses the rest of what cannot change. These never reach a spec. */
static bool check_changes(const halter_job *changes, struct error *error) {
    const struct draft *draft = changes->draft;
    if (!draft || draft->packed_spec.data)
        return fail(error, ERROR_INVALID,
                    "the changes for a retry are a job that is not submitted");
    if (!draft_check(draft, error))
        return false;
    if (!idset_is_empty(&draft->ids) || draft->arguments.size > 0)
        return fail(error, ERROR_INVALID, "a retry cannot change a job's tasks or its command");
    if (changes->luggage.is_used)
        return fail(error, ERROR_INVALID,
                    "a retry cannot change the files that a job sends or fetches");
    if (draft->hosting.manifest.parcels.size > 0 || draft->hosting.has_shared)
        return fail(error, ERROR_INVALID,
                    "a retry cannot change a job's worker program, libraries or shared data");
    if (draft->clean_environment || !upload_is_done(&draft->input))
        return fail(error, ERROR_INVALID,
                    "a retry cannot change a job's stdin, or the environment that it inherited");
    return true;
}

static bool pack_changes(const halter_job *changes, struct buffer *packed, struct error *error) {
    if (!check_changes(changes, error))
        return false;
    const struct draft *draft = changes->draft;
    Wire__Spec spec = draft->spec;
    Wire__Needs needs = draft->terms.needs;
    needs.has_least_memory = needs.has_memory; /* or it would be no help to a task with its own */
    needs.least_memory = needs.memory;
    spec.needs = spec.needs ? &needs : NULL;
    Wire__Hosting hosting = draft->hosting.wire;
    hosting.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&wire__hosting__descriptor);
    spec.hosting = wire__hosting__get_packed_size(&hosting) > 0 ? &hosting : NULL;
    spec.name = changes->name;
    spec.agent = draft->agent;
    spec.has_overrides = draft->overrides.size > 0;
    spec.overrides = bytes_in(&draft->overrides);
    bool done = (!draft->directory ||
                 (spec.directory = origin_resolve(&draft->origin, draft->directory, error))) &&
                (codec_pack(&spec, packed) || fail_memory(error));
    free(spec.directory);
    return done;
}

static void reopen(halter_job *job, const struct selection *selection) {
    LIST_EACH (task, &job->tasks, halter_task, in_job) {
        if (task->status.state != WIRE__STATE__SUCCEEDED &&
            state_is_selected(task->status.state, selection->wire.states) &&
            (!selection->wire.ids || idset_contains(&selection->ids, halter_task_id(task))))
            task_reopen(task);
    }
    job->state = WIRE__STATE__WAITING;
    job->ended = 0;
    job->client->connection.revives = job->client->connection.on_demand;
    follow_afresh(job);
    job_refresh(job, NULL); /* if this fails, the next news will do */
}

int64_t halter_job_retry(halter_job *job, const halter_selection *selection,
                         const halter_job *changes, halter_error *error) {
    struct error failure;
    struct selection tasks;
    if (!selection_init(&tasks, job, selection, &failure))
        return boundary_code(error, &failure);
    struct buffer packed = {0};
    int64_t count = -1;
    if (!changes || (pack_changes(changes, &packed, &failure) &&
                     (!changes->draft->spec.tethered || tether_tie(job->client, &failure)))) {
        Wire__Retry retry = WIRE__RETRY__INIT;
        retry.selection = &tasks.wire;
        retry.has_changes = packed.size > 0;
        retry.changes = bytes_in(&packed);
        count = request_change(job->client, &REQUEST(RETRY, retry, &retry), NEED_STARTED, &failure);
    }
    if (count > 0)
        reopen(job, &tasks);
    buffer_free(&packed);
    selection_free(&tasks);
    return count < 0 ? boundary_code(error, &failure) : count;
}
