#include "client/debugger/script.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/events.h"
#include "client/debugger/focus.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/settings.h"
#include "client/debugger/state.h"
#include "client/debugger/verbs.h"
#include "common/memory.h"

enum {
    DEEPEST = 1024,
};

/* Commands that are under way. */
struct routine {
    char *commands;
    struct text rest;
    bool is_confined; /* to these, and otherwise it follows the focus */
    struct idset ids;
    char *condition;      /* of a loop, or NULL */
    struct idset resting; /* until its next turn */
    char *hooked;         /* the name of the command whose hooks these are, or NULL */
    char *sink;           /* the shell command that takes their answers, or NULL */
    struct list_node in_engine;
};

static struct routine *innermost(const struct engine *engine) {
    return LIST_OWNER(engine->routines.last, struct routine, in_engine);
}

static struct routine *outside(const struct routine *routine) {
    return LIST_OWNER(routine->in_engine.previous, struct routine, in_engine);
}

static void routine_free(struct routine *routine) {
    list_leave(&routine->in_engine);
    idset_free(&routine->ids);
    idset_free(&routine->resting);
    free(routine->commands);
    free(routine->condition);
    free(routine->hooked);
    free(routine->sink);
    free(routine);
}

/* A reaction's commands are no part of those that it has interrupted. */
static size_t depth(const struct engine *engine) {
    return engine->routines.count - engine->reaction.routines_below;
}

bool script_push(struct engine *engine, struct text commands, const struct idset *ids) {
    if (engine->routines.count >= DEEPEST)
        return events_fail(engine, "Commands are nested more than %d deep.", DEEPEST);
    struct routine *routine = NEW(struct routine);
    routine->commands = must_format("%.*s", (int)commands.size, commands.at);
    routine->rest = text_of(routine->commands);
    routine->is_confined = ids;
    if (ids)
        ids_add(&routine->ids, ids);
    list_append(&engine->routines, &routine->in_engine);
    return true;
}

bool script_call(struct engine *engine, const char *commands) {
    const struct course *course = &engine->course;
    return script_push(engine, text_of(commands), course->is_confined ? &course->ids : NULL);
}

bool script_call_hooked(struct engine *engine, const char *commands, const char *name) {
    if (!script_call(engine, commands))
        return false;
    innermost(engine)->hooked = must_copy(name);
    return true;
}

bool script_is_hooked(const struct engine *engine, const char *name) {
    const struct routine *routine = innermost(engine);
    for (size_t i = depth(engine); i > 0; i--, routine = outside(routine))
        if (routine->hooked && strcmp(routine->hooked, name) == 0)
            return true;
    return false;
}

void script_abort(struct engine *engine) {
    size_t position = 0;
    LIST_EACH (routine, &engine->routines, struct routine, in_engine)
        if (position++ >= engine->reaction.routines_below)
            routine_free(routine);
}

void script_drop(struct engine *engine, const struct idset *ids) {
    struct routine *routine = innermost(engine);
    for (size_t i = depth(engine); i > 0; i--, routine = outside(routine))
        ids_remove(&routine->ids, ids);
}

void script_hear_replies(struct engine *engine) {
    const struct course *course = &engine->course;
    size_t errors = 0;
    if (depth(engine) == 0 || course->is_own)
        return;
    for (size_t i = 0; i < answers_count(&course->replies); i++) {
        const struct answer *answer = answers_items(&course->replies)[i];
        if (answer->saying->kind == GROUP__SAYING__KIND__ERROR) {
            script_drop(engine, &answer->ids);
            errors++;
        }
    }
    bool all_failed = errors > 0 && errors == answers_count(&course->replies);
    if (course->has_failed || (all_failed && !innermost(engine)->is_confined))
        script_abort(engine);
}

/* ---- Typing one */

bool script_collect(struct engine *engine, const char *line) {
    syntax_follow(&engine->nesting, text_of(line));
    if (engine->nesting.depth == 0 && engine->draft.size == 0)
        return false;
    MUST(buffer_format(&engine->draft, "%s\n", line));
    must_replace(&engine->repeatable, NULL);
    if (engine->nesting.depth == 0) {
        script_push(engine, text_in(&engine->draft), NULL);
        buffer_free(&engine->draft);
    }
    return true;
}

bool engine_wants_more(const struct engine *engine) {
    return engine->nesting.depth > 0;
}

static void refuse_endless(struct engine *engine, struct text head) {
    events_fail(engine, "`%.*s` lacks its `end`.", (int)head.size, head.at);
}

void engine_end_input(struct engine *engine) {
    struct text draft = text_in(&engine->draft);
    if (engine_wants_more(engine)) {
        course_begin(engine);
        refuse_endless(engine, text_take_field(&draft, '\n'));
    }
    buffer_free(&engine->draft);
    engine->nesting = (struct nesting){0};
}

/* ---- Running one */

static void begin_turn(struct engine *engine) {
    struct idset holders = focus_take_holders(engine);
    struct routine *loop = innermost(engine);
    if (loop && loop->condition && !engine->course.has_failed) {
        idset_free(&loop->ids);
        ids_add(&loop->ids, &holders);
        loop->rest = text_of(loop->commands);
    }
    idset_free(&holders);
}

void script_step(struct engine *engine) {
    struct routine *routine = innermost(engine);
    struct course *course = &engine->course;
    course_begin(engine);
    if (routine->rest.size == 0 || idset_is_empty(&routine->ids)) {
        ids_add(&routine->ids, &routine->resting);
        routine->rest.size = idset_is_empty(&routine->resting) ? routine->rest.size : 0;
        idset_free(&routine->resting);
    }
    if (routine->is_confined)
        course_confine(engine, &routine->ids);
    if ((routine->is_confined && idset_is_empty(&course->ids)) ||
        (routine->rest.size == 0 && !routine->condition)) {
        if (routine->sink)
            events_emit(engine, (struct event){EVENT_SINK, .text = routine->sink});
        routine_free(routine);
    } else if (routine->rest.size == 0) {
        focus_ask_whether(engine, routine->condition, begin_turn);
    } else if (!syntax_take(&routine->rest, &course->statement)) {
        refuse_endless(engine, course->statement.head);
    } else {
        char *line =
            must_format("%.*s", (int)course->statement.head.size, course->statement.head.at);
        verbs_obey_aside(engine, line);
        free(line);
    }
}

static void take_branches(struct engine *engine) {
    struct course *course = &engine->course;
    struct idset holders = focus_take_holders(engine);
    ids_remove(&course->ids, &holders);
    if (!course->has_failed && !idset_is_empty(&course->ids))
        script_push(engine, course->statement.otherwise, &course->ids);
    if (!course->has_failed && !idset_is_empty(&holders))
        script_push(engine, course->statement.body, &holders);
    idset_free(&holders);
}

bool script_branch(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    return focus_ask_whether(engine, words, take_branches);
}

bool script_loop(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    if (!script_push(engine, engine->course.statement.body, &engine->course.ids))
        return false;
    innermost(engine)->condition = must_copy(words);
    innermost(engine)->rest.size = 0;
    return true;
}

bool script_leave_loop(struct engine *engine, const struct verb *verb, UNUSED char *words) {
    const struct idset *ids = &engine->course.ids;
    struct routine *routine = innermost(engine);
    for (size_t i = depth(engine); i > 0; i--, routine = outside(routine)) {
        ids_remove(&routine->ids, ids);
        if (routine->condition && verb_is(verb, "loop_continue"))
            ids_add(&routine->resting, ids);
        if (routine->condition)
            return true;
    }
    return events_fail(engine, "`%s` is outside any loop.", verb->name);
}

/* ---- pipe */

bool script_is_piping(const struct engine *engine) {
    LIST_EACH (routine, &engine->routines, struct routine, in_engine)
        if (routine->sink)
            return true;
    return false;
}

bool script_pipe(struct engine *engine, const struct verb *verb, char *words) {
    const char *delimiter = "|";
    if (text_starts(text_of(words), "-d ") && words_take(&words))
        delimiter = words_take(&words);
    char *end = strstr(words, delimiter);
    const char *sink = end ? end + strlen(delimiter) : "";
    if (!end || end == words || !sink[strspn(sink, " \t")])
        return verb_misused(engine, verb);
    if (script_is_piping(engine))
        return events_fail(engine, "One `pipe` cannot be within another.");
    *end = '\0';
    if (!script_call(engine, words))
        return false;
    innermost(engine)->sink = must_copy(sink);
    events_emit(engine, (struct event){.kind = EVENT_PIPE});
    return true;
}

/* ---- Python, and files */

/* As one line, for free(). In the mode "single", an expression's value is shown. */
static char *phrase_python(struct text program, const char *mode) {
    struct buffer command = {0};
    MUST(buffer_format(&command, "python exec(compile(bytes.fromhex('"));
    for (size_t i = 0; i < program.size; i++)
        MUST(buffer_format(&command, "%02x", (uint8_t)program.at[i]));
    MUST(buffer_format(&command, "'), '<string>', '%s'))", mode));
    return (char *)command.data;
}

bool script_python(struct engine *engine, const struct verb *verb, char *words) {
    bool is_interactive = !verb_is(verb, "python");
    if (is_interactive && !*words)
        return events_fail(
            engine, "In a group, write `pi EXPRESSION`. For Python's own prompt, use `solo`.");
    char *command = phrase_python(*words ? text_of(words) : engine->course.statement.body,
                                  is_interactive ? "single" : "exec");
    course_ask(engine, ORDER(ASK, COMMAND(command), .literal = true), events_show_replies);
    free(command);
    return true;
}

/* A file of Python defines things, such as pretty-printers, which are the whole gdb's. */
bool script_source(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    struct buffer script = {0};
    events_emit(engine, (struct event){EVENT_SOURCE, .text = words, .script = &script});
    bool is_python = strcmp(strrchr(words, '.') ?: "", ".py") == 0;
    char *command = script.data && is_python ? phrase_python(text_in(&script), "exec") : NULL;
    MUST(!script.data || buffer_format(&script, "%s", ""));
    engine->course.has_failed =
        !script.data ||
        !(command ? settings_apply(engine, command) : script_call(engine, (char *)script.data));
    free(command);
    buffer_free(&script);
    return !engine->course.has_failed;
}
