#include "client/debugger/points.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/ration.h"
#include "client/debugger/script.h"
#include "client/debugger/state.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    MOST_MATCHES = 1000,
};

void point_free(struct point *point) {
    buffer_free_pointers(&point->expressions);
    idset_free(&point->ids);
    idset_free(&point->disabled);
    free(point->title);
    free(point->words);
    free(point->command);
    free(point->condition);
    free(point->path);
    free(point->commands);
    rations_free(point);
    idset_free(&point->visitors);
    list_leave(&point->in_engine);
    free(point);
}

void points_free(struct engine *engine) {
    POINTS_EACH (point, engine)
        point_free(point);
}

static bool is_made_by(const struct point *point, const char *verb) {
    return strstr(point->verb, verb);
}

/* gdb judges a condition in one process only, and each task has $variables of its own. */
Group__Order point_order(struct point *point) {
    bool is_personal = strstr(point->command, " if ") || strstr(point->command, " if(") ||
                       strchr(point->words, '$');
    return ORDER(POINT, .n_commands = 1, .commands = &point->command,
                 .number = (int32_t)point->number, .title = point->title,
                 .temporary = point->is_temporary, .catches = is_made_by(point, "catch"),
                 .individual = point->is_individual || is_personal || is_made_by(point, "catch"),
                 .formats = is_made_by(point, "dprintf"),
                 .n_expressions = BUFFER_COUNT(&point->expressions, char *),
                 .expressions = BUFFER_ITEMS(&point->expressions, char *));
}

/* ---- Making one */

static struct point *point_new(struct engine *engine, const char *verb, const char *noun,
                               const char *words) {
    struct point *point = NEW(struct point);
    point->number = ++engine->last_point;
    point->verb = verb;
    point->title = must_format("%s %u", noun, point->number);
    point->words = must_copy(words);
    list_append(&engine->points, &point->in_engine);
    return point;
}

/* A bare line number is in whichever file is current, and gdb may be given the command again. */
static void anchor(struct point *point) {
    const char *place = strchr(point->command, ' ') + 1;
    if (!point->path || !isdigit((uint8_t)*place) || strpbrk(point->path, "'\"\n") ||
        !strchr(" ,", place[strspn(place, "0123456789")]))
        return;
    char *command = must_format("%.*s'%s':%s", (int)(place - point->command), point->command,
                                point->path, place);
    free(point->command);
    point->command = command;
}

static struct point *learn_place(struct engine *engine) {
    const struct course *course = &engine->course;
    struct point *point = LIST_OWNER(engine->points.last, struct point, in_engine);
    for (size_t i = 0; i < answers_count(&course->replies); i++) {
        const struct answer *answer = answers_items(&course->replies)[i];
        if (answer->saying->kind == GROUP__SAYING__KIND__ERROR) {
            ids_remove(&point->ids, &answer->ids);
        } else if (answer->saying->place && !point->path) {
            point->path = must_copy(answer->saying->place->path);
            point->line = answer->saying->place->line;
        }
    }
    return point;
}

static void keep_where_it_took(struct engine *engine) {
    struct point *point = learn_place(engine);
    point->is_for_all = engine->course.is_for_all && !point->is_individual;
    anchor(point);
    if (idset_is_empty(&point->ids)) {
        engine->last_point--;
        point_free(point);
    }
    events_show_replies(engine);
}

static bool place(struct engine *engine, struct point *point) {
    ids_add(&point->ids, &engine->course.ids);
    return course_ask(engine, point_order(point), keep_where_it_took);
}

/* An address, or a place that is reckoned from where a task is. */
static bool is_relative(const char *place) {
    return !*place || starts_with(place, "if ") || strchr("*+", *place) ||
           (*place == '-' && !isalpha((uint8_t)place[1]));
}

static struct point *breakpoint_new(struct engine *engine, const char *verb, const char *words) {
    bool is_temporary = *verb == 't';
    bool is_hardware = strchr(verb, 'h');
    const char *noun = is_temporary  ? "Temporary breakpoint"
                       : is_hardware ? "Hardware breakpoint"
                                     : "Breakpoint";
    struct point *point = point_new(engine, verb, noun, words);
    point->command = must_format("%s %s", verb + is_temporary, words);
    point->is_temporary = is_temporary;
    point->is_individual = is_relative(words);
    return point;
}

bool points_break(struct engine *engine, const struct verb *verb, char *words) {
    return place(engine, breakpoint_new(engine, verb->name, words));
}

static void end_probe(struct engine *engine) {
    const struct point *probe = learn_place(engine);
    legs_send(engine, ORDER(DELETE, .number = (int32_t)probe->number), &probe->ids);
    engine->course.sequel(engine);
}

bool point_probe(struct engine *engine, const char *where, course_step *conclude) {
    place(engine, breakpoint_new(engine, "break", where));
    engine->course.sequel = conclude;
    engine->course.conclude = end_probe;
    return true;
}

/* `place` is "'/path':'function'", or only the last. */
static bool is_in_file(struct text place, const char *file) {
    const char *end = memmem(place.at, place.size, "':'", strlen("':'"));
    size_t size = strlen(file);
    return size == 0 || (end && (size_t)(end - place.at) > size &&
                         strncmp(end - size, file, size) == 0 && strchr("/'", *(end - size - 1)));
}

static void break_at_matches(struct engine *engine) {
    const struct course *course = &engine->course;
    struct answers matches = {0};
    events_show_errors(engine);
    for (size_t i = 0; i < answers_count(&course->replies); i++) {
        const struct answer *answer = answers_items(&course->replies)[i];
        bool is_list = answer->saying->kind == GROUP__SAYING__KIND__VALUE;
        for (struct text rest = text_of(is_list ? answer->saying->text : ""); rest.size > 0;) {
            struct text line = text_take_field(&rest, '\n');
            char *command = must_format("break %.*s\n", (int)line.size, line.at);
            if (is_in_file(line, course->argument))
                answers_add(&matches, &SAYING(VALUE, command), &answer->ids);
            free(command);
        }
    }
    struct buffer script = {0};
    for (size_t i = 0; i < answers_count(&matches); i++)
        MUST(buffer_format(&script, "%s", answers_items(&matches)[i]->saying->text));
    if (answers_count(&matches) > MOST_MATCHES)
        events_fail(engine, "%zu functions match, and `rbreak` takes %d at most.",
                    answers_count(&matches), MOST_MATCHES);
    else if (script.size > 0)
        script_call(engine, (const char *)script.data);
    else if (!idset_is_empty(&course->ids))
        events_note(engine, "No function matches.");
    buffer_free(&script);
    answers_free(&matches);
}

bool points_break_matching(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    char *colon = strchr(words, ':');
    bool has_file = colon && colon[1] != ':' && colon[-(colon > words)] != '[';
    engine->course.argument = must_format("%.*s", has_file ? (int)(colon - words) : 0, words);
    return course_ask(
        engine, ORDER(FUNCTIONS, COMMAND(has_file ? colon + 1 : words), .everywhere = !has_file),
        break_at_matches);
}

bool points_watch(struct engine *engine, const struct verb *verb, char *words) {
    struct point *point = point_new(engine, verb->name, "Watchpoint", words);
    point->command = must_format("%s %s", verb->name, words);
    point->is_individual = true;
    return place(engine, point);
}

bool points_catch(struct engine *engine, const struct verb *verb, char *words) {
    bool is_temporary = verb_is(verb, "tcatch");
    struct point *point =
        point_new(engine, verb->name, is_temporary ? "Temporary catchpoint" : "Catchpoint", words);
    point->command = must_format("catch %s", words);
    point->is_temporary = is_temporary;
    return place(engine, point);
}

static void add_expression(struct point *point, struct text expression) {
    char *copy = must_format("%.*s", (int)expression.size, expression.at);
    MUST(buffer_append(&point->expressions, (void *)&copy, sizeof copy));
}

/* Takes the place from the start of `rest`. NULL if nothing follows that. */
static struct point *tracepoint_new(struct engine *engine, const struct verb *verb,
                                    const char *noun, struct text *rest, const char *separators) {
    const char *words = rest->at;
    struct text where = syntax_take_item(rest, separators);
    if (rest->size == 0)
        return NULL;
    struct point *point = point_new(engine, verb->name, noun, words);
    point->command = must_format("dprintf %.*s,\"\"", (int)where.size, where.at);
    point->is_individual = is_relative(words);
    return point;
}

bool points_trace(struct engine *engine, const struct verb *verb, char *words) {
    struct text rest = text_of(words);
    struct point *point = tracepoint_new(engine, verb, "Tracepoint", &rest, " \t,");
    while (rest.size > 0)
        add_expression(point, syntax_take_item(&rest, ","));
    return point ? place(engine, point) : verb_misused(engine, verb);
}

bool points_print(struct engine *engine, const struct verb *verb, char *words) {
    struct text rest = text_of(words);
    struct point *point = tracepoint_new(engine, verb, "Dprintf", &rest, ",");
    if (point)
        add_expression(point, rest);
    return point ? place(engine, point) : verb_misused(engine, verb);
}
