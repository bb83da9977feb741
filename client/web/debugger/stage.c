/* The loop's side of debugging. A job has one stage, however many pages show it. That keeps what
 * its session has published, for a page that comes later or is reloaded, and ends the session when
 * no page has looked for a while. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/web/debugger/sitting.h"
#include "client/web/endpoints.h"
#include "client/web/sse.h"
#include "common/memory.h"

enum {
    LINGER_MILLISECONDS = 10000,
};

struct stage {
    struct sitting_brief brief;
    struct hatch hatch;
    json_t *state;
    struct list spectators;
    uv_timer_t linger;
    struct list_node in_stages;
};

struct spectator {
    struct stage *stage; /* NULL once that has gone */
    struct sse *stream;
    struct list_node in_stage;
};

static struct list stages;

static struct stage *find(uint64_t job) {
    LIST_EACH (stage, &stages, struct stage, in_stages)
        if (stage->brief.job == job)
            return stage;
    return NULL;
}

/* ---- From the session */

static void reply(struct wish *wish) {
    if (wish->error.code)
        exchange_fail(wish->exchange, wish->error.code, "%s", wish->error.message);
    else
        exchange_reply(wish->exchange, wish->reply ? json_incref(wish->reply) : json_object());
    list_leave(&wish->node);
    json_decref(wish->reply);
    json_decref(wish->body);
    free(wish);
}

static void collect(struct stage *stage) {
    struct list answered = {0};
    json_t *changes = hatch_collect(&stage->hatch, &answered);
    if (changes) {
        LIST_EACH (spectator, &stage->spectators, struct spectator, in_stage)
            sse_send(spectator->stream, json_incref(changes));
        hatch_apply(stage->state, changes);
        json_decref(changes);
    }
    LIST_EACH (wish, &answered, struct wish, node)
        reply(wish);
}

static void on_bell(uv_async_t *bell) {
    collect(CONTAINER_OF(bell, struct stage, hatch.bell));
}

static void on_hatch_closed(uv_handle_t *bell) {
    struct stage *stage = CONTAINER_OF(bell, struct stage, hatch.bell);
    json_decref(stage->state);
    free(stage->brief.tasks);
    free(stage);
}

static void on_timer_closed(uv_handle_t *linger) {
    hatch_close(&CONTAINER_OF(linger, struct stage, linger)->hatch, on_hatch_closed);
}

static void sit(void *data) {
    struct stage *stage = data;
    sitting_run(&stage->brief, &stage->hatch);
}

static void on_ended(void *data) {
    struct stage *stage = data;
    struct list unheard = {0};
    list_leave(&stage->in_stages);
    collect(stage);
    hatch_take(&stage->hatch, &unheard);
    LIST_EACH (wish, &unheard, struct wish, node) {
        wish->error = stage->brief.ending;
        reply(wish);
    }
    LIST_EACH (spectator, &stage->spectators, struct spectator, in_stage) {
        list_leave(&spectator->in_stage);
        spectator->stage = NULL;
        sse_close(spectator->stream);
    }
    uv_close((uv_handle_t *)&stage->linger, on_timer_closed);
}

/* ---- Beginning and ending */

static void on_deserted(uv_timer_t *linger) {
    hatch_shut(&CONTAINER_OF(linger, struct stage, linger)->hatch);
}

static void mind_absence(struct stage *stage) {
    if (stage->spectators.count == 0)
        uv_timer_start(&stage->linger, on_deserted, LINGER_MILLISECONDS, 0);
    else
        uv_timer_stop(&stage->linger);
}

void debugger_stop(void) {
    LIST_EACH (stage, &stages, struct stage, in_stages)
        hatch_shut(&stage->hatch);
}

static struct stage *stage_new(struct exchange *exchange, uint64_t job) {
    struct server *server = exchange_server(exchange);
    struct stage *stage = NEW(struct stage);
    struct error error;
    if (!hatch_init(&stage->hatch, server_loop(server), on_bell, &error)) {
        exchange_fail(exchange, error.code, "%s", error.message);
        free(stage);
        return NULL;
    }
    const char *tasks = json_string_value(json_object_get(exchange_body(exchange), "tasks"));
    stage->brief = (struct sitting_brief){.server = server, .job = job, .tasks = must_copy(tasks)};
    stage->state = json_object();
    uv_timer_init(server_loop(server), &stage->linger);
    list_append(&stages, &stage->in_stages);
    server_work(server, sit, on_ended, stage);
    return stage;
}

/* ---- Requests */

static struct stage *obtain(struct exchange *exchange, bool may_begin) {
    uint64_t job = 0;
    if (!exchange_count(exchange, "job", INT64_MAX, &job))
        return NULL;
    struct stage *stage = find(job);
    if (!stage && may_begin && job != HALTER_LAST_JOB)
        return stage_new(exchange, job);
    if (!stage)
        exchange_fail(exchange, ERROR_NOT_FOUND, "job %" PRIu64 " is not being debugged here", job);
    return stage;
}

/* Takes the body. */
static void pass_on(struct exchange *exchange, bool may_begin, json_t *body) {
    struct stage *stage = obtain(exchange, may_begin);
    if (!stage) {
        json_decref(body);
        return;
    }
    struct wish *wish = NEW(struct wish);
    *wish = (struct wish){.exchange = exchange, .body = body};
    hatch_ask(&stage->hatch, wish);
    mind_absence(stage);
}

static void act(struct exchange *exchange) {
    json_t *body = exchange_body(exchange);
    const char *action = json_string_value(json_object_get(body, "action")) ?: "";
    pass_on(exchange, strcmp(action, "open") == 0, json_deep_copy(body));
}

static void give_source(struct exchange *exchange) {
    pass_on(exchange, false,
            json_pack("{s:s,s:o}", "action", "source", "path",
                      listing_json_text(exchange_parameter(exchange, "path"))));
}

static void on_left(void *data) {
    struct spectator *spectator = data;
    list_leave(&spectator->in_stage);
    if (spectator->stage)
        mind_absence(spectator->stage);
    free(spectator);
}

static void admit(struct exchange *exchange) {
    struct stage *stage = obtain(exchange, false);
    if (!stage)
        return;
    struct spectator *spectator = NEW(struct spectator);
    spectator->stage = stage;
    list_append(&stage->spectators, &spectator->in_stage);
    spectator->stream = sse_open(exchange, on_left, spectator);
    sse_send(spectator->stream, json_incref(stage->state));
    mind_absence(stage);
}

const struct endpoint debugger_endpoints[] = {
    {"POST", "/api/jobs/:job/debugger", act, .on_loop = true},
    {"GET", "/api/jobs/:job/debugger", admit, .on_loop = true},
    {"GET", "/api/jobs/:job/debugger/source", give_source, .on_loop = true},
    {0},
};
