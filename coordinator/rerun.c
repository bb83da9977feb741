/* Runs a finished task again, halted, as a job of its own. The copy is submitted as a client's job
 * would be, under the request's token, so a request that comes twice finds the job that it made. */
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "coordinator/request.h"
#include "coordinator/store/latest.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/limits.h"

/* Where it last ran, if that is connected. */
static char *choose_agent(const struct server *server, const Wire__Rerun *rerun) {
    struct latest latest = store_read_latest(server->store, rerun->job, rerun->task);
    const struct session *agent = session_find_agent(server, latest.agent);
    return agent && !rerun->anywhere ? agent->name : NULL;
}

/* Leaves out whatever would make it wait for other work, run twice, or outstay its one task. A
 * rank is nothing without the others, so they run too, and only it is halted. */
static Wire__Spec adapt(Wire__Spec spec, const Wire__Rerun *rerun, char *agent) {
    spec.agent = spec.ranks ? spec.agent : agent;
    spec.has_debug_rank = spec.ranks > 0;
    spec.debug_rank = rerun->task;
    spec.has_debug = spec.debug = true;
    spec.n_after = 0;
    spec.has_retries = spec.has_max_running = spec.has_max_fails = false;
    spec.has_open = spec.has_tethered = spec.has_profile = spec.has_trace = false;
    /* valgrind stops a program only at an error, and only for gdb. */
    if (spec.memcheck == WIRE__MEMCHECK__VALGRIND) {
        spec.has_memcheck = rerun->to_error;
        spec.has_on_crash = spec.has_debugger = false;
    }
    return spec;
}

static bool copy_record(struct store *store, const Wire__Rerun *rerun, struct buffer *packed) {
    if (!store_read_record(store, rerun->job, rerun->task, packed))
        return false;
    Wire__Record *record = codec_unpack(&wire__record__descriptor, packed->data, packed->size);
    if (!record)
        return true; /* it is refused as it stands */
    Wire__Record alone = *record;
    alone.n_after = 0;
    packed->size = 0;
    MUST(codec_pack(&alone, packed));
    codec_free(record);
    return true;
}

/* A sealed job's input never changes, so the two jobs can share its file. */
static bool copy_input(struct store *store, uint64_t from, uint64_t to, struct error *error) {
    struct stream_key original = {.job = from, .channel = WIRE__CHANNEL__STDIN};
    struct stream_key copy = {.job = to, .channel = WIRE__CHANNEL__STDIN};
    struct buffer head = {0};
    uint64_t size = store_read_stream(store, original, &head);
    if (size > 0)
        store_write_head(store, copy, bytes_in(&head));
    buffer_free(&head);
    if (size <= LIMIT_INLINE_OUTPUT)
        return true;

    char old[PATH_MAX];
    char new[PATH_MAX];
    char folder[PATH_MAX];
    if (!store_stream_path(store, original, old, error) ||
        !store_stream_path(store, copy, new, error) ||
        !store_job_folder(store, to, folder, error) || !file_make_folder(folder, error))
        return false;
    if (!file_remove_tree(new) || link(old, new) != 0 || !file_sync_parent(new) ||
        !file_sync_parent(folder))
        return fail(error, ERROR_STORAGE, "cannot copy the input of job %" PRIu64 ": %s", from,
                    strerror(errno));
    store_extend_stream(store, copy, size);
    return true;
}

static bool submit(struct reply *reply, const Wire__Request *request, Wire__Submit *part,
                   struct error *error) {
    Wire__Request submission = *request;
    submission.body_case = WIRE__REQUEST__BODY_SUBMIT;
    submission.submit = part;
    return request_submit(reply, &submission, error);
}

static bool draft_copy(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct store *store = reply->server->store;
    const Wire__Rerun *rerun = request->rerun;
    Wire__Spec *original = store_unpack_spec(store, rerun->job);
    if (!original)
        return reply_fail_no_job(rerun->job, error);
    if (original->foreign) {
        codec_free(original);
        return fail(error, ERROR_INVALID,
                    "another launcher started that rank, and it has ended: launch it again, with "
                    "`halter shim --debug`");
    }
    Wire__Spec spec = adapt(*original, rerun, choose_agent(reply->server, rerun));
    struct buffer packed = {0};
    struct buffer record = {0};
    MUST(codec_pack(&spec, &packed));

    Wire__IdSet ids = WIRE__ID_SET__INIT;
    ids.step = 1;
    ids.bounds =
        spec.ranks ? (uint32_t[]){0, spec.ranks - 1} : (uint32_t[]){rerun->task, rerun->task};
    ids.n_bounds = 2;
    Wire__Submit part = WIRE__SUBMIT__INIT;
    part.has_spec = true;
    part.spec = bytes_in(&packed);
    part.ids = &ids;
    part.n_records = copy_record(store, rerun, &record);
    part.records = (ProtobufCBinaryData[]){bytes_in(&record)};
    bool drafted = submit(reply, request, &part, error) &&
                   copy_input(store, rerun->job, reply->wire.job->id, error);
    buffer_free(&record);
    buffer_free(&packed);
    codec_free(original);
    return drafted;
}

bool request_rerun(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct store *store = reply->server->store;
    struct draft draft = {0};
    store_find_draft(store, request->token, &draft);
    Wire__Submit seal = WIRE__SUBMIT__INIT;
    seal.seal = true;
    return (draft.sealed ||
            (request_check_task(store, request->rerun->job, request->rerun->task, error) &&
             draft_copy(reply, request, error))) &&
           submit(reply, request, &seal, error);
}
