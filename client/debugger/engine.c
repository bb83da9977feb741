#include "client/debugger/engine.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/displays.h"
#include "client/debugger/events.h"
#include "client/debugger/focus.h"
#include "client/debugger/ids.h"
#include "client/debugger/ledger.h"
#include "client/debugger/leg.h"
#include "client/debugger/macros.h"
#include "client/debugger/news.h"
#include "client/debugger/points.h"
#include "client/debugger/reaction.h"
#include "client/debugger/script.h"
#include "client/debugger/state.h"
#include "client/debugger/tables.h"
#include "client/debugger/verbs.h"
#include "common/clock.h"
#include "common/memory.h"

#define OPENING_PATIENCE (30 * SECOND)

struct engine *engine_new(halter_job *job, int64_t patience, engine_listener *listener,
                          void *context) {
    struct engine *engine = NEW(struct engine);
    *engine = (struct engine){.job = job,
                              .listener = listener,
                              .context = context,
                              .patience = patience,
                              .first_news = NEVER,
                              .first_trace = NEVER,
                              .is_opening = true};
    return engine;
}

void engine_free(struct engine *engine) {
    if (!engine)
        return;
    legs_free(engine);
    focus_free(engine);
    points_free(engine);
    displays_free(engine);
    macros_free(engine);
    reaction_free(engine);
    script_abort(engine);
    buffer_free(&engine->draft);
    course_clear(&engine->course);
    struct idset *sets[] = {&engine->members,   &engine->running,  &engine->joining,
                            &engine->unbriefed, &engine->veterans, &engine->roaming,
                            &engine->unshown,   &engine->newcomers};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        idset_free(sets[i]);
    buffer_free_pointers(&engine->settings);
    answers_free(&engine->news);
    answers_free(&engine->traces);
    free(engine->repeatable);
    free(engine->first_listing);
    free(engine);
}

const struct idset *engine_members(const struct engine *engine) {
    return &engine->members;
}

const struct idset *engine_running(const struct engine *engine) {
    return &engine->running;
}

/* ---- What it does by itself */

/* It is a course of its own, whose replies are of no interest. */
static void brief(struct engine *engine) {
    course_begin(engine);
    for (size_t i = 0; i < BUFFER_COUNT(&engine->settings, char *); i++)
        legs_send(engine, ORDER(SETTING, COMMAND(BUFFER_ITEMS(&engine->settings, char *)[i])),
                  &engine->unbriefed);
    ledger_brief(engine, &engine->unbriefed);
    ids_add(&engine->veterans, &engine->unbriefed);
    idset_free(&engine->course.ids);
    engine->course.ids = engine->unbriefed;
    engine->unbriefed = (struct idset){0};
    engine->course.is_own = true;
    engine->course.conclude = ledger_finish_brief;
}

static void follow_stops(struct engine *engine) {
    ids_remove(&engine->unshown, &engine->running);
    course_begin(engine);
    course_confine(engine, &engine->unshown);
    idset_free(&engine->unshown);
    engine->course.is_own = true;
    displays_show(engine);
    macros_call(engine, STOP_HOOK, "");
}

/* Begins whatever is next in line without a word from the driver, and says whether there was any.
 */
static bool take_initiative(struct engine *engine) {
    if (!idset_is_empty(&engine->unbriefed))
        brief(engine);
    else if (engine->reaction.is_under_way)
        reaction_step(engine);
    else if (!idset_is_empty(&engine->unshown) && engine->first_news == NEVER)
        follow_stops(engine);
    else if (engine->routines.count > 0)
        script_step(engine);
    else
        return false;
    return true;
}

int64_t engine_pump(struct engine *engine) {
    legs_pump(engine);
    int64_t now = clock_now();
    int64_t wake = reaction_consider(engine, now);
    int64_t deadline = course_tend(engine, now);
    wake = MIN(wake, deadline);
    deadline = news_tend(engine, now);
    if (!engine->course.began && !engine->is_opening && take_initiative(engine))
        wake = now;
    return MIN(wake, deadline);
}

bool engine_is_busy(const struct engine *engine) {
    return engine->course.began || engine->first_news != NEVER || engine->routines.count > 0 ||
           engine->reaction.is_under_way || !idset_is_empty(&engine->unshown);
}

/* ---- What its driver asks */

void engine_offer(struct engine *engine, const halter_task *task) {
    uint32_t id = halter_task_id(task);
    if (idset_contains(&engine->members, id))
        return;
    MUST(idset_add(&engine->members, id, id) && idset_add(&engine->running, id, id) &&
         idset_add(&engine->joining, id, id));
    legs_offer(engine, id, halter_task_agent(task) ?: "");
}

void engine_open(struct engine *engine) {
    engine->is_opening = false;
    course_begin(engine);
    course_await(engine, OPENING_PATIENCE);
}

void engine_execute(struct engine *engine, const char *line) {
    if (script_collect(engine, line))
        return;
    course_begin(engine);
    char *words = must_copy(line[strspn(line, " \t")] ? line : engine->repeatable ?: "");
    verbs_obey(engine, words);
    free(words);
}

void engine_execute_aside(struct engine *engine, const char *line) {
    unsigned listings = engine->listings;
    course_begin(engine);
    engine->course.is_aside = true;
    verbs_obey_aside(engine, line);
    engine->listings = listings;
}

/* gdb has no escape within a quoted path, but knows a file by any tail of its path. */
static void execute_at(struct engine *engine, const char *verb, const char *path, uint32_t line,
                       const char *condition) {
    for (const char *odd; (odd = strpbrk(path, "'\"\r\n")); path++) {
        path = strchr(odd, '/');
        if (!path) {
            events_fail(engine, "gdb cannot name a file with a quote or a line break in its name.");
            return;
        }
    }
    char *command = must_format("%s -source '%s' -line %u%s%s", verb, path, line,
                                condition && *condition ? " if " : "", condition ?: "");
    engine_execute_aside(engine, command);
    free(command);
}

void engine_break_at(struct engine *engine, const char *path, uint32_t line,
                     const char *condition) {
    execute_at(engine, "break", path, line, condition);
}

void engine_run_to(struct engine *engine, const char *path, uint32_t line) {
    execute_at(engine, "advance", path, line, NULL);
}

void engine_sketch(struct engine *engine, const struct idset *ids, const char *expression,
                   int32_t cells) {
    course_begin(engine);
    course_confine(engine, ids);
    engine->course.is_aside = true;
    tables_sketch(engine, expression, cells);
}

void engine_select_at(struct engine *engine, const struct idset *ids, const char *path,
                      uint32_t line) {
    course_begin(engine);
    course_confine(engine, ids);
    course_ask(engine, ORDER(SEEK, COMMAND(path), .number = (int32_t)line), events_show_replies);
}

void engine_complete(struct engine *engine, const char *line) {
    course_begin(engine);
    verbs_complete(engine, line);
}

/* Commands that run by themselves are often in the middle of a question, which is no one's fault.
 */
static void break_off_scripts(struct engine *engine) {
    struct idset focus = engine_focused(engine);
    bool is_scripted = engine->routines.count > 0 || engine->reaction.is_under_way;
    if (is_scripted && (engine->course.patience == 0 || engine->reaction.is_under_way)) {
        legs_send(engine, ORDER(ABANDON), &engine->course.ids);
        legs_forgive(engine);
        course_clear(&engine->course);
    }
    if (engine->reaction.is_under_way) {
        ids_remove(&engine->roaming, &focus);
        reaction_end(engine);
    }
    script_abort(engine);
    buffer_free(&engine->draft);
    engine->nesting = (struct nesting){0};
    idset_free(&focus);
}

void engine_interrupt(struct engine *engine) {
    struct course *course = &engine->course;
    break_off_scripts(engine);
    if (course->pending) {
        course_clear(course);
        return;
    }
    const char *laggard = course->began ? legs_awaited(engine) : NULL;
    if (!course->began)
        course_begin(engine);
    if (laggard && course->patience == 0) {
        legs_send(engine, ORDER(ABANDON), &course->ids);
        events_fail(engine, "Gave up on agent %s, so some answers may be missing.", laggard);
        course->query = NULL;
    } else if (!course->awaits_farewells) {
        legs_send(engine, ORDER(INTERRUPT), &course->ids);
        ids_remove(&engine->roaming, &course->ids);
        course->awaits_first = course->is_timed = false;
        course_await(engine, engine->patience);
    }
    legs_forgive(engine);
}
