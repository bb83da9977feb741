/* Requests that add, list and remove allocs. */
#include <inttypes.h>

#include "common/log.h"
#include "common/memory.h"
#include "coordinator/request.h"
#include "coordinator/store/allocs.h"
#include "proto/model/alloc_spec.h"
#include "proto/model/codec.h"

bool request_add_alloc(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct server *server = reply->server;
    struct allocator *allocator = &server->allocator;
    if (!alloc_spec_check(request->add_alloc, error) || !allocator_check_reach(server, error))
        return false;
    if (allocator->allocs.count >= LIMIT_ALLOCS)
        return fail(error, ERROR_LIMIT,
                    "a farm can have at most %d allocs (`halter alloc remove` takes one away)",
                    LIMIT_ALLOCS);
    Wire__AllocSpec *spec = codec_copy(request->add_alloc);
    if (!spec)
        return fail(error, ERROR_PROTOCOL, "the alloc is malformed");
    reply->wire.count = store_add_alloc(server->store, spec);
    struct alloc *alloc = alloc_new(server->identity.farm, reply->wire.count, spec);
    list_append(&allocator->allocs, &alloc->in_allocator);
    allocator->next_review = 0;
    log_info("alloc %" PRIu64 " will get agents from %s", alloc->id,
             system_get(spec->system)->name);
    return true;
}

bool request_remove_alloc(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct server *server = reply->server;
    struct alloc *alloc = allocator_find(server, request->remove_alloc);
    if (!alloc)
        return fail(error, ERROR_NOT_FOUND,
                    "there is no alloc %" PRIu64
                    " (`halter alloc list` shows those that there are)",
                    request->remove_alloc);
    alloc->state = WIRE__ALLOC__STATE__REMOVING;
    alloc_close(alloc, server->now);
    store_write_alloc(server->store, alloc); /* even on a full disk, since it is acknowledged */
    server->allocator.next_review = 0;
    return true;
}

static Wire__BatchJob *describe_job(struct reply *reply, const struct batch_job *job) {
    Wire__BatchJob listed = WIRE__BATCH_JOB__INIT;
    listed.id = arena_text(&reply->arena, job->id[0] ? job->id : NULL);
    listed.agents = job->agents;
    if (job->is_ending || job->standing == STANDING_GOING)
        listed.state = WIRE__BATCH_JOB__STATE__ENDING;
    else if (job->has_connected)
        listed.state = WIRE__BATCH_JOB__STATE__RUNNING;
    else if (job->standing == STANDING_RUNNING)
        listed.state = WIRE__BATCH_JOB__STATE__STARTING;
    else if (job->reason[0])
        listed.reason = arena_text(&reply->arena, job->reason);
    return REPLY_KEEP(reply, listed);
}

static Wire__Alloc *describe(struct reply *reply, const struct alloc *alloc) {
    Wire__AllocSpec spec = *alloc->spec;
    spec.has_environment = false;
    Wire__Alloc listed = WIRE__ALLOC__INIT;
    listed.id = alloc->id;
    listed.state = alloc->state;
    listed.spec = REPLY_KEEP(reply, spec);
    listed.message = alloc->message && !alloc->is_closing ? alloc->message : alloc->unreachable;
    struct error unreached;
    if (!reply->server->settings->reader && !allocator_check_reach(reply->server, &unreached))
        listed.message = arena_text(&reply->arena, unreached.message);
    listed.jobs = arena_allocate(&reply->arena, (alloc->jobs.count + 1) * sizeof(void *));
    LIST_EACH (job, &alloc->jobs, struct batch_job, in_alloc)
        listed.jobs[listed.n_jobs++] = describe_job(reply, job);
    return REPLY_KEEP(reply, listed);
}

bool request_list_allocs(struct reply *reply, UNUSED const Wire__Request *request,
                         UNUSED struct error *error) {
    const struct list *allocs = &reply->server->allocator.allocs;
    reply->wire.allocs = arena_allocate(&reply->arena, (allocs->count + 1) * sizeof(void *));
    LIST_EACH (alloc, allocs, struct alloc, in_allocator) {
        if (alloc->state != WIRE__ALLOC__STATE__REMOVING || !alloc_is_clear(alloc))
            reply->wire.allocs[reply->wire.n_allocs++] = describe(reply, alloc);
    }
    return true;
}
