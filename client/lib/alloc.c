/* Standing orders for agents from a batch system. */
#include <argz.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/client.h"
#include "client/lib/origin.h"
#include "client/lib/pool.h"
#include "client/lib/remote.h"
#include "client/lib/request.h"
#include "common/clock.h"
#include "proto/model/alloc_spec.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

#define DEFAULT_IDLE (2 * MINUTE)

enum {
    DEFAULT_MAX = 4
};

_Static_assert((int)HALTER_SGE == WIRE__BATCH_SYSTEM__SGE &&
                   (int)HALTER_ALLOC_REMOVING == WIRE__ALLOC__STATE__REMOVING &&
                   (int)HALTER_BATCH_ENDING == WIRE__BATCH_JOB__STATE__ENDING,
               "the public numbers are the protocol's");

struct halter_alloc_list {
    Wire__Envelope *answer;
    struct pool pool; /* what `allocs` point to, apart from the answer */
    size_t count;
    halter_alloc_info allocs[];
};

static bool join(const char *const *words, struct buffer *argz, struct error *error) {
    for (; words && *words; words++)
        if (!buffer_append_string(argz, *words))
            return fail_memory(error);
    return true;
}

static bool check_options(const halter_alloc_options *options, const struct origin *origin,
                          struct error *error) {
    if (options->system != HALTER_SLURM && options->system != HALTER_SGE)
        return fail(error, ERROR_INVALID, "that is not a halter_batch_system");
    if (options->time < 0 || options->idle < 0)
        return fail(error, ERROR_INVALID, "an alloc's times cannot be negative");
    return origin->directory ||
           fail(error, ERROR_NOT_FOUND, "the current directory has been deleted");
}

/* By ssh, the batch system's commands need the far machine's environment, and not this one's. */
static bool capture(const halter_client *client, struct origin *origin, struct error *error) {
    return origin_capture(origin, error) &&
           (!client->remote ||
            origin_transplant(origin, remote_answer(client->remote)->arrival, error));
}

static int64_t add(halter_client *client, const halter_alloc_options *options,
                   struct error *error) {
    struct origin origin = {0};
    struct buffer arguments = {0};
    struct buffer tags = {0};
    int64_t id = -1;
    if (capture(client, &origin, error) && check_options(options, &origin, error) &&
        join(options->arguments, &arguments, error) && join(options->tags, &tags, error)) {
        Wire__AllocSpec spec = WIRE__ALLOC_SPEC__INIT;
        spec.system = (Wire__BatchSystem)options->system;
        spec.time = boundary_duration(options->time);
        spec.max = options->max ? options->max : DEFAULT_MAX;
        spec.idle = options->idle ? boundary_duration(options->idle) : DEFAULT_IDLE;
        spec.setup = (char *)options->setup;
        spec.has_arguments = spec.has_tags = spec.has_environment = true;
        spec.arguments = bytes_in(&arguments);
        spec.tags = bytes_in(&tags);
        spec.environment = bytes_in(&origin.environment);
        spec.directory = origin.directory;
        if (alloc_spec_check(&spec, error))
            id = request_change(client, &REQUEST(ADD_ALLOC, add_alloc, &spec), NEED_RUNNING, error);
    }
    origin_free(&origin);
    buffer_free(&arguments);
    buffer_free(&tags);
    return id;
}

int64_t halter_alloc_add(halter_client *client, const halter_alloc_options *options,
                         halter_error *error) {
    struct error failure;
    int64_t id = add(client, options ? options : &(halter_alloc_options){0}, &failure);
    return id < 0 ? boundary_code(error, &failure) : id;
}

int halter_alloc_remove(halter_client *client, uint64_t id, halter_error *error) {
    struct error failure;
    if (request_change(client, &REQUEST(REMOVE_ALLOC, remove_alloc, id), NEED_WRITABLE, &failure) <
        0)
        return boundary_code(error, &failure);
    return HALTER_OK;
}

static const char *const *split(halter_alloc_list *list, ProtobufCBinaryData argz) {
    char **words =
        pool_allocate(&list->pool, argz_count((char *)argz.data, argz.len) + 1, sizeof *words);
    if (words)
        argz_extract((char *)argz.data, argz.len, words);
    return (const char *const *)words;
}

static bool describe(halter_alloc_list *list, const Wire__Alloc *alloc, struct error *error) {
    const Wire__AllocSpec *spec = alloc->spec;
    if (!alloc_spec_check(spec, error))
        return false;
    halter_batch_job *jobs = pool_allocate(&list->pool, alloc->n_jobs, sizeof *jobs);
    for (size_t i = 0; jobs && i < alloc->n_jobs; i++)
        jobs[i] = (halter_batch_job){.id = alloc->jobs[i]->id,
                                     .state = (halter_batch_state)alloc->jobs[i]->state,
                                     .agents = alloc->jobs[i]->agents,
                                     .reason = alloc->jobs[i]->reason};
    halter_alloc_info *info = &list->allocs[list->count++];
    *info = (halter_alloc_info){
        .id = alloc->id,
        .state = (halter_alloc_state)alloc->state,
        .message = alloc->message,
        .jobs = jobs,
        .job_count = alloc->n_jobs,
        .options = {.system = (halter_batch_system)spec->system,
                    .time = spec->time / MILLISECOND,
                    .max = spec->max,
                    .idle = spec->idle / MILLISECOND,
                    .setup = spec->setup,
                    .arguments = split(list, spec->arguments),
                    .tags = split(list, spec->tags)},
    };
    return !list->pool.failed || fail_memory(error);
}

halter_alloc_list *halter_list_allocs(halter_client *client, halter_error *error) {
    struct error failure;
    Wire__Empty empty = WIRE__EMPTY__INIT;
    Wire__Envelope *answer =
        request_call(client, &REQUEST(LIST_ALLOCS, list_allocs, &empty), NEED_HISTORY, &failure);
    if (!answer)
        return boundary_null(error, &failure);
    const Wire__Reply *reply = answer->reply;
    halter_alloc_list *list = calloc(1, sizeof *list + reply->n_allocs * sizeof *list->allocs);
    if (!list) {
        codec_free(answer);
        fail_memory(&failure);
        return boundary_null(error, &failure);
    }
    list->answer = answer;
    for (size_t i = 0; i < reply->n_allocs; i++) {
        if (!describe(list, reply->allocs[i], &failure)) {
            halter_alloc_list_free(list);
            return boundary_null(error, &failure);
        }
    }
    return list;
}

const halter_alloc_info *halter_alloc_list_at(const halter_alloc_list *list, size_t index) {
    return index < list->count ? &list->allocs[index] : NULL;
}

void halter_alloc_list_free(halter_alloc_list *list) {
    if (!list)
        return;
    pool_free(&list->pool);
    codec_free(list->answer);
    free(list);
}
