#include "client/debugger/course.h"

#include <stdlib.h>

#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/news.h"
#include "client/debugger/script.h"
#include "client/debugger/state.h"
#include "common/clock.h"

#define SLOW_REPLY (5 * SECOND)

void course_clear(struct course *course) {
    idset_free(&course->ids);
    idset_free(&course->awaited);
    free(course->argument);
    answers_free(&course->replies);
    halter_stacks_free(course->stacks);
    pending_cancel(course->pending);
    *course = (struct course){0};
}

void course_begin(struct engine *engine) {
    course_clear(&engine->course);
    engine->course.began = clock_now();
    engine->course.is_for_all = !engine->focus_name;
    engine->course.ids = engine_focused(engine);
}

void course_confine(struct engine *engine, const struct idset *ids) {
    struct idset members = ids_among(ids, &engine->members);
    idset_free(&engine->course.ids);
    engine->course.ids = members;
    engine->course.is_for_all = false;
    engine->course.is_confined = true;
}

bool course_ask(struct engine *engine, Group__Order order, course_step *conclude) {
    legs_send(engine, order, &engine->course.ids);
    engine->course.conclude = conclude;
    return true;
}

void course_await(struct engine *engine, int64_t patience) {
    struct course *course = &engine->course;
    idset_free(&course->awaited);
    course->awaited =
        ids_among(&course->ids, course->awaits_farewells ? &engine->members : &engine->running);
    course->patience = patience;
    course->last_sign = clock_now();
}

static int64_t end_of_wait(const struct course *course) {
    if (idset_is_empty(&course->awaited))
        return 0;
    int64_t start = course->is_timed ? course->began : course->last_sign;
    return course->awaits_first ? NEVER : start + course->patience;
}

static void conclude(struct engine *engine) {
    struct course *course = &engine->course;
    if (course->patience > 0)
        news_publish(engine);
    if (!idset_is_empty(&course->awaited))
        events_emit(engine, (struct event){EVENT_RUNNING, .ids = &course->awaited});
    course_step *step = course->conclude;
    course->conclude = NULL;
    course->patience = 0;
    if (step)
        step(engine);
    if (course->conclude || course->patience > 0)
        return;
    script_hear_replies(engine);
    course_clear(course);
}

int64_t course_tend(struct engine *engine, int64_t now) {
    struct course *course = &engine->course;
    const char *laggard = legs_awaited(engine);
    if (!course->began)
        return NEVER;
    if (course->pending && !pending_pump(course->pending))
        return now;
    if (laggard && !course->was_slow && now >= engine->last_order + SLOW_REPLY) {
        course->was_slow = true;
        events_note(engine, "Agent %s has yet to answer; Ctrl-C stops waiting for it.", laggard);
    }
    if (laggard)
        return course->was_slow ? NEVER : engine->last_order + SLOW_REPLY;
    if (now < end_of_wait(course))
        return end_of_wait(course);
    conclude(engine);
    return course->began ? now : NEVER;
}
