#include "coordinator/watch.h"

#include "common/memory.h"
#include "coordinator/request.h"
#include "proto/model/bytes.h"

enum {
    PAGE_BOUNDS = 2 * LIMIT_RANGES
};

struct watch {
    struct deferred request;
    uint64_t job;
    uint64_t after;
    Wire__Watch__Detail detail;
    uint64_t notes_digest;
    uint32_t dropped_from;
};

bool request_watch(struct reply *reply, const Wire__Request *request, UNUSED struct error *error) {
    struct watch *watch = NEW(struct watch);
    watch->job = request->watch->job;
    watch->after = request->watch->after;
    watch->detail = request->watch->detail;
    watch->notes_digest = request->watch->notes_digest;
    watch->dropped_from = request->watch->dropped_from;
    session_defer(reply->session, request->id, &watch->request, &reply->server->due_watches);
    reply->deferred = true;
    return true;
}

void watch_wake_job(struct server *server, uint64_t job) {
    LIST_EACH (watch, &server->watches[job % SERVER_BUCKETS], struct watch, request.in_server) {
        if (watch->job == job)
            list_append(&server->due_watches, &watch->request.in_server);
    }
}

void watch_wake_all(struct server *server) {
    for (size_t bucket = 0; bucket < SERVER_BUCKETS; bucket++) {
        LIST_EACH (watch, &server->watches[bucket], struct watch, request.in_server)
            list_append(&server->due_watches, &watch->request.in_server);
    }
}

struct feed {
    struct reply *reply;
    bool with_output;
    uint64_t cut_at; /* the revision after which the page was full, or 0 */
};

static bool add_change(void *context, const struct attempt_row *row) {
    struct feed *feed = context;
    reply_add_attempt(feed->reply, row, feed->with_output);
    feed->cut_at = reply_is_full(feed->reply) ? row->revision : 0;
    return feed->cut_at == 0;
}

/* From page->dropped_from on. If that is too many ranges, it brings page->dropped_until forward. */
static Wire__IdSet *find_dropped(struct reply *reply, Wire__Page *page, Wire__State state) {
    struct idset dropped = {0};
    if (page->job->counts[state] > 0)
        store_read_dropped(reply->server->store, page->job->id, state, &dropped);
    Wire__IdSet wire = idset_to_wire(&dropped);
    arena_adopt(&reply->arena, &dropped.ranges);
    for (; wire.n_bounds > 0 && wire.bounds[0] < page->dropped_from; wire.n_bounds -= 2)
        wire.bounds += 2;
    if (wire.n_bounds > PAGE_BOUNDS) {
        page->dropped_until = MIN(page->dropped_until ?: UINT32_MAX, wire.bounds[PAGE_BOUNDS]);
        wire.n_bounds = PAGE_BOUNDS;
    }
    return wire.n_bounds > 0 ? REPLY_KEEP(reply, wire) : NULL;
}

static void add_dropped(struct reply *reply, Wire__Page *page) {
    page->dropped = find_dropped(reply, page, WIRE__STATE__CANCELLED);
    page->stranded = find_dropped(reply, page, WIRE__STATE__FAILED);
    page->has_dropped_from = page->dropped_from > 0;
    page->has_dropped_until = page->dropped_until > 0;
    page->last = !page->has_dropped_until;
    struct job_row job;
    if ((page->stranded || page->dropped_from) &&
        store_read_job(reply->server->store, page->job->id, &job))
        page->stranded_status = reply_stranded_status(reply, &job);
}

static uint64_t digest_notes(const Wire__Job *job) {
    uint64_t digest = 0;
    for (size_t i = 0; i < job->n_notes; i++)
        digest = bytes_hash(digest, bytes_of_text(job->notes[i]));
    return digest;
}

static bool answer(struct reply *reply, const struct watch *watch, struct error *error) {
    struct server *server = reply->server;
    uint64_t revision;
    Wire__Job *job = reply_find_job(reply, watch->job, &revision, error);
    if (!job)
        return false;
    if (!job->ended && revision <= watch->after && digest_notes(job) == watch->notes_digest) {
        reply->deferred = !server->settings->reader;
        return reply->deferred || server_accepts_changes(server, error);
    }
    Wire__Page *page = reply_page(reply, job);
    struct feed feed = {reply, .with_output = watch->detail == WIRE__WATCH__DETAIL__OUTPUTS};
    if (watch->detail != WIRE__WATCH__DETAIL__SUMMARY)
        store_each_change(server->store, watch->job, watch->after,
                          watch->detail == WIRE__WATCH__DETAIL__UNENDED, add_change, &feed);
    page->notes_digest = digest_notes(job);
    page->next = feed.cut_at ? feed.cut_at : revision;
    page->dropped_from = revision == watch->after ? watch->dropped_from : 0;
    if (job->ended && !feed.cut_at)
        add_dropped(reply, page);
    return true;
}

void watch_answer_due(struct server *server) {
    LIST_EACH (watch, &server->due_watches, struct watch, request.in_server) {
        struct reply reply;
        struct error error;
        reply_init(&reply, watch->request.session, watch->request.id);
        reply_send(&reply, answer(&reply, watch, &error) ? NULL : &error);
        if (reply.deferred)
            list_append(&server->watches[watch->job % SERVER_BUCKETS], &watch->request.in_server);
        else
            session_drop_deferred(&watch->request);
    }
}
