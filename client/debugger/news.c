#include "client/debugger/news.h"

#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/ledger.h"
#include "client/debugger/macros.h"
#include "client/debugger/reaction.h"
#include "client/debugger/state.h"
#include "common/clock.h"

/* News that nobody awaits is kept until there is a lull, so that it can be merged. */
#define LULL (300 * MILLISECOND)
#define BRIEF_LULL (50 * MILLISECOND) /* for a driver that never waits */
#define STALE SECOND

static void hear_sign(struct course *course, const struct idset *ids, bool is_stop) {
    uint64_t awaited = idset_count(&course->awaited);
    if (!is_stop || !course->awaits_farewells)
        ids_remove(&course->awaited, ids);
    if (idset_count(&course->awaited) < awaited) {
        course->last_sign = clock_now();
        course->awaits_first &= !is_stop;
    }
}

void news_settle(struct engine *engine, const struct idset *ids, bool is_stop) {
    ids_remove(&engine->running, ids);
    if (is_stop && (engine->displays.count > 0 || macros_exist(engine, STOP_HOOK)))
        ids_add(&engine->unshown, ids);
    hear_sign(&engine->course, ids, is_stop);
    hear_sign(&engine->reaction.suspended, ids, is_stop);
}

void news_hear(struct engine *engine, const Group__Saying *saying, const struct idset *ids) {
    int64_t now = clock_now();
    bool is_stop = saying_is_stop(saying->kind);
    if (idset_is_empty(ids))
        return;
    ledger_hear(engine, saying, ids);
    if (!is_stop && !saying_is_farewell(saying->kind)) {
        answers_add(&engine->traces, saying, ids);
        engine->first_trace = MIN(engine->first_trace, now);
        return;
    }
    if (reaction_claim(engine, saying, ids))
        return;
    answers_add(&engine->news, saying, ids);
    engine->first_news = MIN(engine->first_news, now);
    engine->last_news = now;

    struct idset joined = ids_among(ids, &engine->joining);
    ids_add(&engine->unbriefed, &joined);
    idset_free(&joined);
    ids_remove(&engine->joining, ids);
    ids_remove(&engine->roaming, ids);
    if (is_stop) {
        struct idset settled = ids_without(ids, &engine->reaction.due_ids);
        news_settle(engine, &settled, true);
        idset_free(&settled);
    } else {
        ids_remove(&engine->members, ids);
        ids_remove(&engine->unbriefed, ids);
        news_settle(engine, ids, false);
    }
}

static void publish_traces(struct engine *engine) {
    events_show_news(engine, &engine->traces);
    answers_free(&engine->traces);
    engine->first_trace = NEVER;
}

void news_publish(struct engine *engine) {
    publish_traces(engine);
    events_show_news(engine, &engine->news);
    answers_free(&engine->news);
    engine->first_news = NEVER;
}

static int64_t news_due(const struct engine *engine) {
    const struct course *course = &engine->course;
    if (engine->first_news == NEVER || engine->is_opening)
        return NEVER;
    if (!idset_is_empty(&course->awaited))
        return course->awaits_first || course->is_timed ? engine->last_news + STALE : NEVER;
    return idset_is_empty(&engine->running)
               ? 0
               : MIN(engine->last_news + (engine->patience ? LULL : BRIEF_LULL),
                     engine->first_news + STALE);
}

int64_t news_tend(struct engine *engine, int64_t now) {
    if (now >= news_due(engine))
        news_publish(engine);
    if (now - STALE >= engine->first_trace)
        publish_traces(engine);
    return MIN(news_due(engine),
               engine->first_trace == NEVER ? NEVER : engine->first_trace + STALE);
}
