/* Sends a draft: its parts, then its files and its stdin, then the seal. A small job is all of that
 * in one message. The draft remembers what has been acknowledged, so a second call goes on from
 * there. */
#include <stdlib.h>

#include "client/lib/client.h"
#include "client/lib/draft.h"
#include "client/lib/gang.h"
#include "client/lib/job.h"
#include "client/lib/offer.h"
#include "client/lib/sequel.h"
#include "client/lib/tether.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/conflict.h"
#include "proto/model/spec.h"

/* A lone command goes in the spec, which spares the coordinator a row and is how a gang has it.
 * That comes before files are packed, so that its program is sent as the job's. */
static bool hoist_lone_command(halter_job *job) {
    struct draft *draft = job->draft;
    if (roster_count(&draft->roster) != 1 || draft->arguments.size > 0 || draft->spec.open ||
        job->luggage.wishes.size > 0)
        return true;
    Wire__Record *record = roster_unpack(&draft->roster, 0);
    if (!record)
        return false;
    Wire__Record rest = *record;
    rest.has_arguments = false;
    bool is_plain = record->has_arguments && wire__record__get_packed_size(&rest) == 0;
    bool done = !is_plain ||
                buffer_append(&draft->arguments, record->arguments.data, record->arguments.len);
    if (is_plain && done)
        roster_free(&draft->roster);
    codec_free(record);
    return done;
}

static bool build_environment(const struct draft *draft, const char *directory,
                              struct buffer *environment) {
    const struct buffer *inherited = &draft->origin.environment;
    return draft->clean_environment ||
           (buffer_append(environment, inherited->data, inherited->size) &&
            buffer_format(environment, "PWD=%s%c", directory, '\0'));
}

static bool pack_spec(halter_job *job, char *directory, const struct buffer *environment,
                      struct error *error) {
    struct draft *draft = job->draft;
    Wire__Spec spec = draft->spec;
    spec.name = job->name;
    spec.agent = draft->agent;
    spec.directory = directory;
    spec.has_arguments = draft->arguments.size > 0;
    spec.arguments = bytes_in(&draft->arguments);
    spec.has_records = spec.records = roster_count(&draft->roster) > 0 || spec.open;
    spec.has_environment = environment->size > 0;
    spec.environment = bytes_in(environment);
    spec.has_overrides = draft->overrides.size > 0;
    spec.overrides = bytes_in(&draft->overrides);
    spec.has_umask = true;
    spec.umask = draft->origin.umask;
    spec.n_limits = ORIGIN_LIMITS;
    spec.limits = draft->origin.limit_list;
    return spec_check(&spec, error) && conflict_check(&spec, draft->hosting.is_wanted, error) &&
           (codec_pack(&spec, &draft->packed_spec) || fail_memory(error));
}

static bool freeze(halter_job *job, struct error *error) {
    struct draft *draft = job->draft;
    if (!draft_check(draft, error))
        return false;
    if (idset_is_empty(&draft->ids) && !draft->spec.open &&
        !(draft->spec.ranks > 0 && draft->arguments.size > 0))
        return fail(error, ERROR_INVALID, "the job has no tasks");
    char *directory = origin_resolve(&draft->origin, draft->directory, error);
    struct buffer environment = {0};
    bool frozen = directory && token_make(&draft->token, error) && hosting_settle(job, error) &&
                  ((hoist_lone_command(job) && build_environment(draft, directory, &environment)) ||
                   fail_memory(error)) &&
                  luggage_pack(job, draft, directory, error) && gang_settle(draft, error) &&
                  pack_spec(job, directory, &environment, error);
    buffer_free(&environment);
    free(directory);
    return frozen;
}

static bool send_part(halter_job *job, const struct parcel *parcel, struct error *error) {
    struct draft *draft = job->draft;
    Wire__IdSet ids = idset_to_wire(&draft->ids);
    Wire__Submit part = WIRE__SUBMIT__INIT;
    if (draft->id == 0) {
        part.has_spec = true;
        part.spec = bytes_in(&draft->packed_spec);
        part.ids = &ids;
        part.seating = draft->seating;
    }
    part.first_record = (uint32_t)draft->records_sent;
    part.records = parcel->records;
    part.n_records = parcel->count;
    part.seal = draft->records_sent + part.n_records == roster_count(&draft->roster) &&
                upload_is_done(&draft->input) && stock_is_stored(&job->luggage.stock);

    Wire__Request body = REQUEST(SUBMIT, submit, &part);
    token_attach(&draft->token, &body);
    Wire__Envelope *answer = request_call(job->client, &body, NEED_STARTED, error);
    bool done = answer && (!part.seal || job_update(job, answer->reply->job, error));
    if (done) {
        draft->id = answer->reply->job->id;
        draft->records_sent += part.n_records;
        job->id = part.seal ? draft->id : 0;
    }
    codec_free(answer);
    return done;
}

static bool send_next(halter_job *job, struct error *error) {
    struct draft *draft = job->draft;
    if (draft->id != 0 && draft->records_sent == roster_count(&draft->roster) &&
        !(offer_stock(&job->luggage.stock, job->client, draft->id, error) &&
          upload_run(&draft->input, job->client, draft->id, error)))
        return false;
    struct parcel parcel = {0};
    bool sent = roster_wrap(&draft->roster, draft->records_sent, SIZE_MAX, &parcel)
                    ? send_part(job, &parcel, error)
                    : fail_memory(error);
    parcel_free(&parcel);
    return sent;
}

static bool submit(halter_job *job, struct error *error) {
    if (!job->draft->packed_spec.data && !freeze(job, error))
        return false;
    if (job->draft->spec.tethered && !tether_tie(job->client, error))
        return false;
    while (job->id == 0) {
        if (!send_next(job, error))
            return false;
    }
    job->client->connection.revives = job->client->connection.on_demand;
    job->has_commands = job->tasks.count > 0;
    follow_submitted(job);
    draft_free(job->draft);
    job->draft = NULL;
    return true;
}

int halter_job_submit(halter_job *job, halter_error *error) {
    struct error failure;
    bool stored = !job         ? fail_memory(&failure)
                  : job->draft ? submit(job, &failure)
                               : sequel_send(job, &failure);
    if (job && !stored)
        job->submit_failure = failure;
    return stored ? HALTER_OK : boundary_code(error, &failure);
}

int halter_job_check(const halter_job *job, halter_error *error) {
    struct error failure;
    const struct draft *draft = job ? job->draft ?: job->sequel : NULL;
    bool sound = job ? !draft || draft_check(draft, &failure) : fail_memory(&failure);
    return sound ? HALTER_OK : boundary_code(error, &failure);
}
