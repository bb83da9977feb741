/* A job arrives in parts, and any of them may come twice. The store's draft says how far it has
 * got, so a part that was already taken changes nothing. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "coordinator/admission.h"
#include "coordinator/request.h"
#include "coordinator/store/contents.h"
#include "coordinator/store/seats.h"
#include "proto/model/codec.h"
#include "proto/model/quote.h"
#include "proto/model/spec.h"

static bool fail_expired(struct error *error) {
    return fail(error, ERROR_NOT_FOUND,
                "what had been sent of this job has expired: submit it anew");
}

static bool check_ids(const Wire__Spec *spec, const struct idset *ids, struct error *error) {
    uint64_t count = idset_count(ids);
    if (count == 0 && !spec->open)
        return fail(error, ERROR_INVALID, "a job needs at least one task");
    if (count > LIMIT_TASKS_PER_JOB)
        return fail(error, ERROR_LIMIT,
                    "a job can have at most %" PRIu64 " tasks, and this one has %" PRIu64,
                    LIMIT_TASKS_PER_JOB, count);
    return idset_range_count(ids) <= LIMIT_RANGES || idset_fail_ranges(error);
}

static void describe_record(const Wire__Record *record, struct buffer *command) {
    if (record->call)
        MUST(buffer_format(command, "%.200s()", record->call->function ?: ""));
    else
        MUST(quote_command(record->arguments, command));
}

void submit_name_after(struct store *store, uint64_t job, const Wire__Record *first) {
    struct buffer command = {0};
    describe_record(first, &command);
    store_supply_command(store, job, (char *)command.data);
    buffer_free(&command);
}

static bool describe(const Wire__Spec *spec, const Wire__Submit *submit, struct buffer *command,
                     struct error *error) {
    if (spec->has_arguments || (spec->open && submit->n_records == 0)) {
        MUST(quote_command(spec->arguments, command));
        return true;
    }
    if (!spec->records || submit->n_records == 0)
        return fail(error, ERROR_INVALID, "a task needs a program to run");
    Wire__Record *first = spec_unpack_record(submit->records[0], error);
    if (first)
        describe_record(first, command);
    codec_free(first);
    return first != NULL;
}

static bool begin_draft(struct store *store, const Wire__Request *request, struct draft *draft,
                        struct error *error) {
    const Wire__Submit *submit = request->submit;
    if (!submit->has_spec || !submit->ids)
        return fail_expired(error);
    struct idset ids = {0};
    struct buffer command = {0};
    Wire__Spec *spec = spec_unpack(submit->spec, error);
    bool valid = spec && idset_from_wire(&ids, submit->ids, error) &&
                 check_ids(spec, &ids, error) && describe(spec, submit, &command, error);
    if (valid)
        *draft = (struct draft){.id = store_add_draft(store, request->token, spec,
                                                      (char *)command.data, &ids, clock_wall())};
    codec_free(spec);
    idset_free(&ids);
    buffer_free(&command);
    return valid;
}

void submit_store_record(struct store *store, uint64_t job, uint32_t task,
                         ProtobufCBinaryData packed, const Wire__Record *record) {
    store_add_record(store, job, task, packed, record);
    store_add_label(store, job, task, record, packed.len);
    store_claim_record(store, job, task, record);
    store_add_terms(store, job, task, record);
}

static bool add_record(struct store *store, const Wire__Spec *spec, const struct idset *ids,
                       ProtobufCBinaryData packed, struct draft *draft, struct error *error) {
    uint32_t task;
    if (!spec->records || !idset_next(ids, draft->recorded, &task))
        return fail(error, ERROR_PROTOCOL, "this job has a record that belongs to no task");
    Wire__Record *record = spec_unpack_record(packed, error);
    bool valid = record && spec_check_runnable(spec, record, error);
    if (valid) {
        submit_store_record(store, draft->id, task, packed, record);
        draft->recorded = (uint64_t)task + 1;
    }
    codec_free(record);
    return valid;
}

static bool add_records(struct store *store, const Wire__Submit *submit, struct draft *draft,
                        struct error *error) {
    if (submit->n_records == 0)
        return true;
    struct idset ids = {0};
    Wire__Spec *spec = store_unpack_spec(store, draft->id);
    store_read_ids(store, draft->id, &ids);
    uint64_t taken = idset_count_below(&ids, draft->recorded);
    bool added = spec && submit->first_record <= taken;
    if (!added)
        fail(error, ERROR_PROTOCOL, "a part of this job is missing");
    for (size_t i = taken - submit->first_record; added && i < submit->n_records; i++)
        added = add_record(store, spec, &ids, submit->records[i], draft, error);
    codec_free(spec);
    idset_free(&ids);
    return added;
}

static bool seal(struct session *session, const struct draft *draft, struct error *error) {
    struct server *server = session->server;
    struct store *store = server->store;
    struct idset ids = {0};
    uint32_t unrecorded;
    Wire__Spec *spec = store_unpack_spec(store, draft->id);
    bool whole = spec && store_has_contents(store, draft->id) &&
                 store_read_ids(store, draft->id, &ids) &&
                 (!spec->records || !idset_next(&ids, draft->recorded, &unrecorded));
    if (whole) {
        struct stream_key input = {.job = draft->id, .channel = WIRE__CHANNEL__STDIN};
        uint64_t size = store_read_stream(store, input, NULL);
        if (size != spec->stdin_size) {
            spec->has_stdin_size = true;
            spec->stdin_size = size;
            store_write_spec(store, draft->id, spec);
        }
        log_debug("job %" PRIu64 " has %" PRIu64 " tasks", draft->id, idset_count(&ids));
    }
    bool admitted = whole ? admission_submit(session, draft->id, spec, &ids, error)
                          : fail(error, ERROR_PROTOCOL, "a part of this job is missing");
    if (admitted)
        local_agent_note_submission(server);
    codec_free(spec);
    idset_free(&ids);
    return admitted;
}

bool request_submit(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct store *store = reply->server->store;
    const Wire__Submit *submit = request->submit;
    struct draft draft = {0};
    if (submit->seating && (draft.id = store_find_seat(store, request->token, submit->seating)))
        return (reply->wire.job = reply_find_job(reply, draft.id, NULL, error)) != NULL;
    if (!store_find_draft(store, request->token, &draft) &&
        !begin_draft(store, request, &draft, error))
        return false;
    if (draft.forgotten)
        return fail_expired(error);
    session_claim_draft(reply->session, draft.id);
    if (!draft.sealed && (!add_records(store, submit, &draft, error) ||
                          (submit->seal && !seal(reply->session, &draft, error))))
        return false;

    if (draft.sealed || submit->seal) {
        if (submit->seating)
            store_add_launch(store, draft.id, request->token, submit->seating);
        session_drop_draft(reply->session, draft.id);
        reply->wire.job = reply_find_job(reply, draft.id, NULL, error);
    } else {
        reply->wire.job = reply_job(
            reply, &(struct job_entry){{.id = draft.id, .first_failure = NO_TASK}, .command = ""});
    }
    return reply->wire.job != NULL;
}
