#include "client/picture/scene.h"

#include "client/analysis/critical.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    MOST_BANDS = 256,
    MICROSECOND = 1000,
};

struct walk {
    struct window window;
    int64_t time;
    void (*visit)(void *data, enum activity activity, struct window during);
    void *data;
};

static struct window time_call(const void *context, size_t item) {
    const struct timeline_call *call = &((const struct timeline *)context)->calls[item];
    return (struct window){call->start, call->end};
}

/* One that never arrived takes no time. */
static struct window time_message(const void *context, size_t item) {
    const struct timeline *timeline = context;
    const struct timeline_message *message = &timeline->messages[item];
    int64_t start = timeline->calls[message->send].start;
    bool arrived = message->received != TIMELINE_NONE;
    return (struct window){start,
                           arrived ? MAX(start, timeline->calls[message->received].end) : start};
}

static struct window time_span(const void *context, size_t item) {
    const struct timeline_span *span = &((const struct timeline *)context)->spans[item];
    return (struct window){span->start, span->end};
}

static struct window time_leg(const void *context, size_t item) {
    const struct critical_leg *leg = &((const struct critical *)context)->legs[item];
    return (struct window){leg->start, leg->end};
}

static struct window time_stint(const struct stint *stint) {
    return (struct window){stint->start * MICROSECOND, stint->end * MICROSECOND};
}

static struct window time_placing(const void *context, size_t item) {
    const struct scene *scene = context;
    const struct placing *placing = &BUFFER_ITEMS(&scene->placings, struct placing)[item];
    return time_stint(&SCHEDULE_STINTS(scene->schedule)[placing->stint]);
}

static struct window time_link(const void *context, size_t item) {
    const struct schedule *schedule = context;
    return time_stint(schedule_pick(schedule, &schedule->path, item));
}

static struct shelf shelve(const void *context, size_t count,
                           struct window (*when)(const void *, size_t), bool is_sampled) {
    struct shelf shelf = {context, count, when, is_sampled, NULL};
    shelf_fill(&shelf);
    return shelf;
}

static void set_timeline(struct scene *scene, const struct timeline *timeline) {
    const struct critical *critical = scene->analysis->critical;
    scene->timeline = timeline;
    scene->duration = timeline->duration;
    scene->tick = 1;
    scene->epoch = timeline->epoch / MICROSECOND;
    scene->activity_count = ACTIVITY_IO;
    for (size_t i = 0; i < timeline->site_count; i++)
        if (timeline->functions[timeline->sites[i].function].kind == FUNCTION_IO)
            scene->activity_count = ACTIVITIES;
    scene->row_count = timeline->lane_count;
    scene->rank_fold = MAX(1, howmany(timeline->rank_count, MOST_BANDS));
    scene->events = shelve(timeline, timeline->call_count, time_call, false);
    scene->messages = shelve(timeline, timeline->message_count, time_message, true);
    scene->spans = shelve(timeline, timeline->span_count, time_span, false);
    scene->legs = shelve(critical, critical->leg_count, time_leg, false);
}

static void set_schedule(struct scene *scene, const struct schedule *schedule) {
    scene->schedule = schedule;
    scene->duration = MAX(schedule->span, schedule->last_end) * MICROSECOND;
    scene->epoch = schedule->submitted;
    scene->activity_count = ACTIVITY_IO;
    scene->row_count = schedule_slot_count(schedule);
    for (uint32_t slot = 0; slot < scene->row_count; slot++) {
        const struct buffer *stints = &SCHEDULE_SLOTS(schedule)[slot].stints;
        for (size_t i = 0; i < BUFFER_COUNT(stints, uint32_t); i++) {
            struct placing placing = {BUFFER_ITEMS(stints, uint32_t)[i], slot};
            MUST(buffer_append(&scene->placings, &placing, sizeof placing));
        }
    }
    scene->events =
        shelve(scene, BUFFER_COUNT(&scene->placings, struct placing), time_placing, false);
    scene->legs = shelve(schedule, BUFFER_COUNT(&schedule->path, uint32_t), time_link, false);
}

void scene_init(struct scene *scene, const struct analysis *analysis) {
    *scene = (struct scene){.analysis = analysis, .tick = MICROSECOND};
    if (analysis->timeline)
        set_timeline(scene, analysis->timeline);
    else if (analysis->schedule)
        set_schedule(scene, analysis->schedule);
    if (analysis->profile && !profile_is_empty(analysis->profile)) {
        scene->profile = analysis->profile;
        if (scene->epoch == 0)
            scene->epoch = scene->profile->start;
    }
    scene->duration = MAX(scene->duration, scene->tick);
    scene->fold = MAX(1, howmany(scene->row_count, MOST_BANDS));
    scene->band_count = howmany(scene->row_count, scene->fold);
}

void scene_free(struct scene *scene) {
    shelf_free(&scene->events);
    shelf_free(&scene->messages);
    shelf_free(&scene->spans);
    shelf_free(&scene->legs);
    buffer_free(&scene->placings);
}

static void advance(struct walk *walk, enum activity activity, int64_t until) {
    until = MIN(until, walk->window.end);
    if (until <= walk->time)
        return;
    walk->visit(walk->data, activity, (struct window){walk->time, until});
    walk->time = until;
}

static void walk_lane(const struct timeline *timeline, uint32_t row, struct walk *walk) {
    const struct timeline_lane *lane = &timeline->lanes[row];
    walk->time = MAX(walk->time, lane->start);
    walk->window.end = MIN(walk->window.end, lane->end);
    for (uint32_t i = timeline_seek(timeline, row, walk->time);
         i < lane->first_call + lane->call_count && walk->time < walk->window.end; i++) {
        const struct timeline_call *call = &timeline->calls[i];
        bool is_io = timeline->functions[timeline->sites[call->site].function].kind == FUNCTION_IO;
        advance(walk, ACTIVITY_BUSY, call->start);
        advance(walk, ACTIVITY_IDLE, call->start + timeline_idle(timeline, i));
        advance(walk, is_io ? ACTIVITY_IO : ACTIVITY_OVERHEAD, call->end);
    }
    advance(walk, ACTIVITY_BUSY, lane->end);
}

static void walk_slot(const struct scene *scene, size_t row, struct walk *walk) {
    const struct schedule_slot *slot = &SCHEDULE_SLOTS(scene->schedule)[row];
    walk->time = MAX(walk->time, 0);
    for (size_t i = schedule_seek(scene->schedule, slot, walk->time / MICROSECOND);
         i < BUFFER_COUNT(&slot->stints, uint32_t) && walk->time < walk->window.end; i++) {
        const struct stint *stint = schedule_pick(scene->schedule, &slot->stints, i);
        struct window during = time_stint(stint);
        advance(walk, ACTIVITY_IDLE, during.start);
        advance(walk, stint_is_wasted(stint) ? ACTIVITY_OVERHEAD : ACTIVITY_BUSY, during.end);
    }
    advance(walk, ACTIVITY_IDLE, scene->duration);
}

void scene_walk(const struct scene *scene, size_t row, struct window window,
                void (*visit)(void *data, enum activity activity, struct window during),
                void *data) {
    struct walk walk = {window, window.start, visit, data};
    if (scene->timeline)
        walk_lane(scene->timeline, (uint32_t)row, &walk);
    else
        walk_slot(scene, row, &walk);
}

size_t scene_band_size(const struct scene *scene, size_t band) {
    return MIN(scene->fold, scene->row_count - band * scene->fold);
}

struct profile_scope scene_scope(const struct scene *scene, struct window window) {
    return (struct profile_scope){scene->epoch + window.start / MICROSECOND,
                                  scene->epoch + howmany(window.end, MICROSECOND)};
}
