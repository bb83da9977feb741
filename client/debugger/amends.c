#include "client/debugger/amends.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/displays.h"
#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/points.h"
#include "client/debugger/ration.h"
#include "client/debugger/settings.h"
#include "client/debugger/state.h"
#include "common/memory.h"
#include "common/quantity.h"

enum amendment {
    DELETE,
    DISABLE,
    ENABLE,
    ENABLE_THEN_DELETE,
};

bool amends_parse_numbers(struct engine *engine, const char *words, struct idset *numbers) {
    char *copy = must_copy(words);
    bool is_right = true;
    for (char *rest = copy; is_right && *rest;) {
        const char *word = words_take(&rest);
        struct idset more = {0};
        is_right = strcmp(word, "$bpnum") == 0
                       ? idset_add(&more, engine->last_point, engine->last_point)
                       : idset_parse(&more, word, NULL);
        ids_add(numbers, &more);
        idset_free(&more);
    }
    free(copy);
    if (!is_right)
        idset_free(numbers);
    return is_right || events_fail(engine, "Expected numbers such as `1 3-5`, not `%s`.", words);
}

/* Fills the set with those of the points that the words name, and fails if there is none. */
static bool choose(struct engine *engine, const char *words, struct idset *numbers) {
    if (!amends_parse_numbers(engine, words, numbers))
        return false;
    POINTS_EACH (point, engine)
        if (idset_contains(numbers, point->number))
            return true;
    idset_free(numbers);
    return events_fail(engine, "There is no breakpoint number %s.", words);
}

static struct point *find(struct engine *engine, const char *word) {
    struct idset numbers = {0};
    struct point *found = NULL;
    if (choose(engine, word, &numbers))
        POINTS_EACH (point, engine)
            found = found ?: idset_contains(&numbers, point->number) ? point : NULL;
    idset_free(&numbers);
    return found;
}

/* The course's tasks that have it, for idset_free. */
static struct idset concerned(const struct engine *engine, const struct point *point) {
    return ids_among(&point->ids, engine->course.is_for_all ? &point->ids : &engine->course.ids);
}

/* ---- delete, disable, enable and clear */

/* `hits` are how many it is enabled for, or 0. */
static void amend(struct engine *engine, enum amendment amendment, uint64_t hits,
                  struct point *point) {
    int32_t number = (int32_t)point->number;
    struct idset ids = concerned(engine, point);
    legs_send(engine,
              amendment == DELETE    ? ORDER(DELETE, .number = number)
              : amendment == DISABLE ? ORDER(DISABLE, .number = number)
                                     : ORDER(ENABLE, .number = number),
              &ids);
    (amendment == DISABLE ? ids_add : ids_remove)(&point->disabled, &ids);
    ration_set(point, &ids, hits, amendment == ENABLE_THEN_DELETE);
    if (amendment == DELETE)
        ids_remove(&point->ids, &ids);
    if (amendment == DELETE && idset_is_empty(&point->ids))
        point_free(point);
    idset_free(&ids);
}

static bool take_word(char **words, const char *name) {
    bool is_there = **words && strncmp(*words, name, strcspn(*words, " \t")) == 0;
    return is_there && words_take(words);
}

bool amends_switch(struct engine *engine, const struct verb *verb, char *words) {
    enum amendment amendment = verb_is(verb, "delete")    ? DELETE
                               : verb_is(verb, "disable") ? DISABLE
                                                          : ENABLE;
    take_word(&words, "breakpoints");
    if (take_word(&words, "display"))
        return displays_amend(engine, verb->name, words);
    uint64_t hits = 0;
    if (amendment == ENABLE && take_word(&words, "once")) {
        hits = 1;
    } else if (amendment == ENABLE && take_word(&words, "delete")) {
        amendment = ENABLE_THEN_DELETE;
        hits = 1;
    } else if (amendment == ENABLE && take_word(&words, "count") &&
               (!quantity_parse_count(words_take(&words), INT32_MAX, &hits, NULL) || hits == 0)) {
        return verb_misused(engine, verb);
    }
    /* Such as "pretty-printer" and "frame-filter". */
    if (strspn(words, "fptux") > 0)
        return settings_change(engine, verb, words);
    struct idset numbers = {0};
    if (*words && !choose(engine, words, &numbers))
        return false;
    POINTS_EACH (point, engine)
        if (!*words || idset_contains(&numbers, point->number))
            amend(engine, amendment, hits, point);
    idset_free(&numbers);
    return true;
}

static bool is_at(const struct point *point, const struct point *probe) {
    if (point->path && probe->path)
        return point->line == probe->line && strcmp(point->path, probe->path) == 0;
    size_t size = strlen(probe->words);
    return size > 0 && !strstr(point->verb, "atch") &&
           strncmp(point->words, probe->words, size) == 0 && strchr(" ,", point->words[size]);
}

static void clear_at_probe(struct engine *engine) {
    struct point *probe = LIST_OWNER(engine->points.last, struct point, in_engine);
    bool found = false;
    events_show_errors(engine);
    list_leave(&probe->in_engine);
    POINTS_EACH (point, engine) {
        struct idset ids = concerned(engine, point);
        if (!idset_is_empty(&ids) && is_at(point, probe)) {
            char *text = ids_text(&ids);
            events_note(engine, "[%s] Deleted %s", text, point->title);
            free(text);
            amend(engine, DELETE, 0, point);
            found = true;
        }
        idset_free(&ids);
    }
    if (!found && !idset_is_empty(&probe->ids))
        events_fail(engine, "No breakpoint at %s.", *probe->words ? probe->words : "this line");
    engine->last_point--;
    point_free(probe);
}

bool amends_clear(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    return point_probe(engine, words, clear_at_probe);
}

/* ---- condition, ignore and commands */

void amends_tune(struct engine *engine, const struct point *point, Group__Order__Kind kind,
                 const char *words, const struct idset *ids) {
    char *commands[] = {(char *)words, point->command};
    Group__Order order =
        ORDER(IGNORE, .n_commands = 2, .commands = commands, .number = (int32_t)point->number);
    order.kind = kind;
    legs_send(engine, order, ids);
}

static void keep_condition(struct engine *engine) {
    char *condition = engine->course.argument;
    struct point *point = find(engine, words_take(&condition));
    if (point && answers_count(&engine->course.replies) == 0)
        must_replace(&point->condition, condition);
    events_show_replies(engine);
}

/* A point has one condition, so this is never for the focus alone. */
bool amends_condition(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    engine->course.argument = must_copy(words);
    const struct point *point = find(engine, words_take(&words));
    if (!point)
        return false;
    amends_tune(engine, point, GROUP__ORDER__KIND__CONDITION, words, &point->ids);
    engine->course.conclude = keep_condition;
    return true;
}

static void confirm_ignoring(struct engine *engine) {
    events_show_errors(engine);
    char *ids = ids_text(&engine->course.ids);
    if (*ids)
        events_note(engine, "[%s] %s", ids, engine->course.argument);
    free(ids);
}

bool amends_ignore(struct engine *engine, const struct verb *verb, char *words) {
    struct course *course = &engine->course;
    struct point *point = find(engine, words_take(&words));
    uint64_t count;
    if (!point || !quantity_parse_count(words, INT32_MAX, &count, NULL))
        return point && verb_misused(engine, verb);
    if (course->is_for_all)
        point->passes = count;
    struct idset ids = concerned(engine, point);
    course_confine(engine, &ids);
    idset_free(&ids);
    course->argument = must_format("Each will pass %s %s time%s before it stops there.",
                                   point->title, words, plural(count));
    amends_tune(engine, point, GROUP__ORDER__KIND__IGNORE, words, &course->ids);
    course->conclude = confirm_ignoring;
    return true;
}

void amends_ignore_current(struct engine *engine, uint64_t count) {
    char *words = must_format("%llu", (unsigned long long)count);
    POINTS_EACH (point, engine) {
        struct idset ids = ids_among(&point->visitors, &engine->course.ids);
        amends_tune(engine, point, GROUP__ORDER__KIND__IGNORE, words, &ids);
        idset_free(&ids);
    }
    free(words);
}

bool amends_commands(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    struct text body = engine->course.statement.body;
    struct idset numbers = {0};
    bool is_right = choose(engine, *words ? words : "$bpnum", &numbers);
    POINTS_EACH (point, engine) {
        if (!idset_contains(&numbers, point->number))
            continue;
        if (point->expressions.size > 0) {
            is_right =
                events_fail(engine, "%s stops nothing, so it has no commands.", point->title);
            continue;
        }
        free(point->commands);
        point->commands = body.size ? must_format("%.*s", (int)body.size, body.at) : NULL;
    }
    idset_free(&numbers);
    return is_right;
}
