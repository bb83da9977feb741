#include "client/debugger/control.h"

#include <string.h>

#include "client/debugger/amends.h"
#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/ledger.h"
#include "client/debugger/leg.h"
#include "client/debugger/reaction.h"
#include "client/debugger/script.h"
#include "client/debugger/state.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/quantity.h"

/* Longer than a marshal gives a gdb to let go. */
#define LEAVING_PATIENCE (15 * SECOND)

/* Within a script, for a driver that otherwise never waits. */
#define SCRIPTS_PATIENCE (2 * SECOND)

static bool redirects(const char *command) {
    return text_starts(text_of(command), "jump") || text_starts(text_of(command), "signal");
}

void control_run(struct engine *engine, const char *command, const struct idset *ids) {
    struct idset stopped = ids_among(ids, &engine->members);
    ids_remove(&stopped, &engine->running);
    legs_send(engine, ORDER(RESUME, COMMAND(command), .redirects = redirects(command)), &stopped);
    ids_add(&engine->running, &stopped);
    ids_add(&engine->roaming, &stopped);
    ledger_hear_resumption(engine, &stopped);
    idset_free(&stopped);
}

static void run(struct engine *engine) {
    struct course *course = &engine->course;
    events_show_errors(engine);
    reaction_defer(engine, course->argument, &course->ids);
    control_run(engine, course->argument, &course->ids);
}

/* A step over a collective may never end. But running freely is expected to take a while. */
static void run_and_wait(struct engine *engine) {
    struct course *course = &engine->course;
    run(engine);
    course->awaits_first =
        redirects(course->argument) || text_starts(text_of(course->argument), "continue");
    if (engine->patience > 0 || engine->routines.count > 0)
        course_await(engine, engine->patience ?: SCRIPTS_PATIENCE);
}

bool control_resume(struct engine *engine, const struct verb *verb, char *words) {
    struct course *course = &engine->course;
    size_t size = strlen(words);
    bool waits = size == 0 || words[size - 1] != '&';
    while (size > 0 && strchr(waits ? "" : "& \t", words[size - 1]))
        words[--size] = '\0';
    uint64_t count = 0;
    if (verb_is(verb, "continue") && *words) {
        if (!quantity_parse_count(words, INT32_MAX, &count, NULL))
            return verb_misused(engine, verb);
        *words = '\0';
    }
    course->argument = must_format("%s%s%s", verb->name, *words ? " " : "", words);
    course_step *go = waits ? run_and_wait : run;
    if (count > 1) {
        amends_ignore_current(engine, count - 1);
        course->conclude = go;
    } else {
        go(engine);
    }
    return true;
}

bool control_interrupt(struct engine *engine, UNUSED const struct verb *verb, UNUSED char *words) {
    legs_send(engine, ORDER(INTERRUPT), &engine->course.ids);
    ids_remove(&engine->roaming, &engine->course.ids);
    course_await(engine, LEAVING_PATIENCE);
    return true;
}

bool control_wait(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    int64_t limit = 1000 * DAY;
    struct error error;
    if (*words && !quantity_parse_duration(words, &limit, &error))
        return events_fail(engine, "%s", error.message);
    course_await(engine, MAX(1, MIN(limit, 1000 * DAY)));
    engine->course.is_timed = true;
    return true;
}

static bool leave(struct engine *engine, Group__Fate fate, course_step *conclude) {
    struct course *course = &engine->course;
    legs_send(engine, ORDER(LEAVE, .fate = fate), &course->ids);
    course->awaits_farewells = true;
    course->conclude = conclude;
    course_await(engine, LEAVING_PATIENCE);
    return true;
}

bool control_leave(struct engine *engine, const struct verb *verb, char *words) {
    if (*words)
        return events_fail(engine, "`%s` acts on the focus. For other tasks: on TASKS %s",
                           verb->name, verb->name);
    return leave(engine, verb_is(verb, "kill") ? GROUP__FATE__KILL : GROUP__FATE__RELEASE, NULL);
}

static void hand_over(struct engine *engine) {
    if (idset_is_empty(&engine->course.awaited))
        events_emit(engine, (struct event){EVENT_SOLO, .ids = &engine->course.ids});
}

bool control_solo(struct engine *engine, const struct verb *verb, char *words) {
    uint64_t id;
    if (!quantity_parse_count(words, UINT32_MAX, &id, NULL))
        return verb_misused(engine, verb);
    if (!idset_contains(&engine->members, (uint32_t)id))
        return events_fail(engine, "Task %s is not in the group.", words);
    idset_free(&engine->course.ids);
    MUST(idset_add(&engine->course.ids, (uint32_t)id, (uint32_t)id));
    return leave(engine, GROUP__FATE__SOLO, hand_over);
}

static void say_disconnected(struct engine *engine) {
    events_emit(engine, (struct event){.kind = EVENT_DISCONNECTED});
}

/* What quitting does to the tasks depends on whose job it is, which the driver knows. */
bool control_quit(struct engine *engine, const struct verb *verb, char *words) {
    uint64_t status = 0;
    if (*words && !quantity_parse_count(words, UINT8_MAX, &status, NULL))
        return verb_misused(engine, verb);
    script_abort(engine);
    if (verb_is(verb, "quit")) {
        events_emit(engine, (struct event){EVENT_QUIT, .count = status});
        return true;
    }
    ids_add(&engine->course.ids, &engine->members);
    return leave(engine, GROUP__FATE__STAY, say_disconnected);
}
