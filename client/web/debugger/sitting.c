#include "client/web/debugger/sitting.h"

#include <poll.h>

#include "client/cli/group/entry.h"
#include "client/cli/listing.h"
#include "common/clock.h"
#include "common/memory.h"

#define NAP (200 * MILLISECOND)
#define BETWEEN_EDITIONS (25 * MILLISECOND)

enum {
    EVENTS_AT_ONCE = 4096,
};

void sitting_set(struct sitting *sitting, const char *part, json_t *value) {
    MUST(json_object_set_new(sitting->changes, part, value) == 0);
}

void sitting_add(struct sitting *sitting, const char *history, json_t *item) {
    json_t *addition = json_pack("{s:[o]}", history, item);
    MUST(addition);
    hatch_apply(sitting->changes, addition);
    json_decref(addition);
}

static void on_event(void *context, const struct event *event) {
    struct sitting *sitting = context;
    if (event->kind == EVENT_NEWS || event->kind == EVENT_SILENT_HIT) {
        tableau_hear(&sitting->tableau, event);
        sitting->is_tableau_stale = true;
        if (event->answers[0]->saying->kind != GROUP__SAYING__KIND__TRACED)
            panels_invalidate(&sitting->panels);
    } else if (sitting->panels.asked && event->is_aside) {
        panels_hear(sitting, event);
        return;
    }
    json_t *entry = entry_of(event);
    if (entry)
        sitting_add(sitting, "log", entry);
    else if (event->kind != EVENT_SILENT_HIT)
        wishes_hear(sitting, event);
}

static bool give_up(struct sitting *sitting, const halter_error *error) {
    return fail(&sitting->brief->ending, (enum error_code)error->code, "%s", error->message);
}

/* Returns when to call it again. */
static int64_t follow_job(struct sitting *sitting) {
    for (size_t count = 0; !sitting->job_ended; count++) {
        if (count == EVENTS_AT_ONCE)
            return 0;
        halter_event event;
        halter_error error;
        int code = halter_job_event(sitting->job, 0, &event, &error);
        if (code < 0 && code != HALTER_TIMEOUT)
            give_up(sitting, &error);
        if (code < 0)
            break;
        sitting->is_tableau_stale = true;
        sitting->job_ended = code == HALTER_END;
        if (code == HALTER_OK && event.task) {
            muster_take(&sitting->muster, event.task);
            halter_task_free(event.task);
        }
    }
    return NEVER;
}

static void publish(struct sitting *sitting) {
    if (sitting->is_tableau_stale)
        tableau_draw(sitting);
    sitting->is_tableau_stale = false;
    if (json_object_size(sitting->changes) == 0)
        return;
    hatch_publish(sitting->hatch, sitting->changes);
    sitting->changes = json_object();
    sitting->next_edition = clock_now() + BETWEEN_EDITIONS;
}

static void advance(int64_t *wake, int64_t time) {
    *wake = MIN(*wake, time);
}

/* Returns when the next is due. */
static int64_t take_turn(struct sitting *sitting) {
    int64_t wake = clock_now() + NAP;
    advance(&wake, follow_job(sitting));
    if (!sitting->muster.is_open && muster_is_complete(&sitting->muster)) {
        muster_open(&sitting->muster);
        sitting->is_tableau_stale = true;
    }
    advance(&wake, engine_pump(sitting->engine));
    tableau_follow(&sitting->tableau, sitting->engine);
    if (!engine_is_busy(sitting->engine))
        panels_conclude(sitting);
    advance(&wake, wishes_tend(sitting));
    if (!engine_is_busy(sitting->engine) && !sitting->wish)
        advance(&wake, panels_ask(sitting));
    advance(&wake, chatter_pump(sitting));
    if (clock_now() >= sitting->next_edition)
        publish(sitting);
    else
        advance(&wake, sitting->next_edition);
    return wake;
}

static bool begin(struct sitting *sitting) {
    struct sitting_brief *brief = sitting->brief;
    halter_error error;
    if (!(sitting->client = server_connect(brief->server, &error)) ||
        !(sitting->job = halter_job_open(sitting->client, brief->job, &error)))
        return give_up(sitting, &error);
    sitting->engine = engine_new(sitting->job, 0, on_event, sitting);
    /* To follow a link must not stop a task that is running: that takes `attach`. */
    halter_selection stopped = {brief->tasks, 1U << HALTER_HALTED | 1U << HALTER_HELD};
    return muster_init(&sitting->muster, sitting->engine, sitting->job, &stopped, &brief->ending);
}

static void end(struct sitting *sitting) {
    if (sitting->wish)
        hatch_answer(sitting->hatch, sitting->wish);
    LIST_EACH (wish, &sitting->wishes, struct wish, node) {
        wish->error = sitting->brief->ending;
        list_leave(&wish->node);
        hatch_answer(sitting->hatch, wish);
    }
    chatter_free(&sitting->chatter);
    panels_free(&sitting->panels);
    tableau_free(&sitting->tableau);
    sources_free(&sitting->sources);
    muster_free(&sitting->muster);
    engine_free(sitting->engine);
    halter_job_free(sitting->job);
    halter_disconnect(sitting->client);
    sitting_set(sitting, "ending", listing_json_text(sitting->brief->ending.message));
    hatch_publish(sitting->hatch, sitting->changes);
}

void sitting_run(struct sitting_brief *brief, struct hatch *hatch) {
    struct sitting sitting = {
        .brief = brief, .hatch = hatch, .changes = json_object(), .is_tableau_stale = true};
    if (begin(&sitting)) {
        struct pollfd watched[] = {{hatch->doorbell, POLLIN, 0},
                                   {halter_client_fd(sitting.client), POLLIN, 0}};
        while (!brief->ending.code && hatch_take(hatch, &sitting.wishes)) {
            int64_t wake = take_turn(&sitting);
            poll(watched, COUNT_OF(watched), brief->ending.code ? 0 : clock_timeout(wake));
        }
        tableau_draw(&sitting);
    }
    if (!brief->ending.code)
        fail(&brief->ending, ERROR_UNREACHABLE, "the session has ended, and its tasks stay halted");
    end(&sitting);
}
