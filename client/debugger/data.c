#include "client/debugger/data.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/displays.h"
#include "client/debugger/events.h"
#include "client/debugger/focus.h"
#include "client/debugger/ids.h"
#include "client/debugger/ledger.h"
#include "client/debugger/leg.h"
#include "client/debugger/state.h"
#include "client/debugger/values.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "common/text.h"

enum {
    MOST_LISTINGS = 100,
    MOST_THREADS = 1024,
};

bool data_pass_on(struct engine *engine, const char *line) {
    return course_ask(engine, ORDER(ASK, COMMAND(line)), events_show_replies);
}

static void ask_for_locals(struct engine *engine, const struct idset *ids, uint32_t reach) {
    legs_send(engine, ORDER(LOCALS, .reach = reach), ids);
}

static void ask_for_all_locals(struct engine *engine, const struct idset *ids, uint32_t reach) {
    legs_send(engine,
              ORDER(LOCALS, .everywhere = true, .number = engine->course.number, .reach = reach),
              ids);
}

void data_ask_for_argument(struct engine *engine, const struct idset *ids, uint32_t reach) {
    legs_send(engine, ORDER(ASK, COMMAND(engine->course.argument), .reach = reach), ids);
}

static bool trace_back(struct engine *engine, char *words, bool all) {
    bool full = false;
    int32_t depth = 0;
    while (*words) {
        const char *word = words_take(&words);
        bool has_dash = *word == '-';
        uint64_t count;
        word += has_dash;
        if (quantity_parse_count(word, INT32_MAX, &count, NULL))
            depth = has_dash ? -(int32_t)count : (int32_t)count;
        else if (word_abbreviates(word, "full", 1))
            full = true;
        else if (word_abbreviates(word, "all", 1))
            all = true;
        else
            return events_fail(engine, "Usage: backtrace [full] [all] [[-]COUNT]");
    }
    engine->course.number = depth;
    course_ask(engine, ORDER(STACKS, .everywhere = all, .number = depth), events_show_replies);
    return !full || values_ask(engine, ask_for_all_locals);
}

bool data_backtrace(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    return trace_back(engine, words, false);
}

static bool pass_on(struct engine *engine, const char *first, const char *rest) {
    engine->course.argument = must_format("%s %s", first, rest);
    return data_pass_on(engine, engine->course.argument);
}

static bool select_frame(struct engine *engine, const struct verb *verb, char *words,
                         course_step *conclude) {
    const char *first = words_take(&words);
    uint64_t level;
    if (word_abbreviates(first, "apply", 2))
        return pass_on(engine, "frame apply", words);
    if (word_abbreviates(first, "function", 1) && *words)
        return course_ask(engine, ORDER(SEEK, COMMAND(words)), conclude);
    if (!quantity_parse_count(word_abbreviates(first, "level", 1) ? words : first, INT32_MAX,
                              &level, NULL))
        return verb_misused(engine, verb);
    return course_ask(engine, ORDER(FRAME, .number = (int32_t)level), conclude);
}

bool data_select(struct engine *engine, const struct verb *verb, char *words) {
    struct text name = text_of(verb->name);
    int direction = text_starts(name, "up") - text_starts(name, "down");
    course_step *conclude = strchr(verb->name, '-') ? events_show_errors : events_show_replies;
    uint64_t count = 1;
    if (*words && !direction)
        return select_frame(engine, verb, words, conclude);
    if (*words && !quantity_parse_count(words, INT32_MAX, &count, NULL))
        return verb_misused(engine, verb);
    return course_ask(engine, ORDER(CLIMB, .number = direction * (int32_t)count), conclude);
}

static void show_new_frame(struct engine *engine) {
    events_show_errors(engine);
    answers_free(&engine->course.replies);
    course_ask(engine, ORDER(FRAME), events_show_replies);
}

bool data_return(struct engine *engine, const struct verb *verb, char *words) {
    pass_on(engine, verb->name, words);
    engine->course.conclude = show_new_frame;
    return true;
}

/* Without any code, gdb would read it from its own terminal. As C++, gdb would look for mmap in one
 * task and call that address in another. The first command draws the warning about the language. */
bool data_compile(struct engine *engine, const struct verb *verb, char *words) {
    engine->course.argument = must_format("with language c -- compile %s", words);
    char *commands[] = {"with language c -- echo", engine->course.argument};
    const char *word = words_take(&words);
    if (word_abbreviates(word, "code", 1) || word_abbreviates(word, "print", 1) ||
        text_starts(text_of(word), "print/"))
        word = words_take(&words);
    while (strcmp(word, "--") == 0 || word_abbreviates(word, "-raw", 1) || *word == '/')
        word = words_take(&words);
    if (!*word)
        return verb_misused(engine, verb);
    return course_ask(engine, ORDER(ASK, .n_commands = 2, .commands = commands, .literal = true),
                      events_show_replies);
}

static void ask_each_thread(struct engine *engine, const struct idset *ids, uint32_t reach) {
    const struct course *course = &engine->course;
    legs_send(engine, ORDER(ASK, COMMAND(course->argument), .everywhere = true, .reach = reach),
              ids);
}

/* gdb's own flags, such as -s and -ascending, make no difference to answers that are merged. */
static bool apply_to_all(struct engine *engine, char *words) {
    while (*words == '-')
        words_take(&words);
    char *name = must_format("%.*s", (int)syntax_measure_verb(words), words);
    char *rest = words + strlen(name);
    bool prints = word_abbreviates(name, "print", 1);
    bool traces = strcmp(name, "bt") == 0 || word_abbreviates(name, "backtrace", 2) ||
                  word_abbreviates(name, "where", 3);
    free(name);
    if (traces)
        return trace_back(engine, rest + strspn(rest, " \t"), true);
    engine->course.argument = prints ? must_format("output %s", rest) : must_copy(words);
    return prints ? values_ask(engine, ask_each_thread)
                  : course_ask(engine, ORDER(ASK, COMMAND(words), .everywhere = true),
                               events_show_replies);
}

bool data_apply(struct engine *engine, const struct verb *verb, char *words) {
    if (verb_is(verb, "taas"))
        return apply_to_all(engine, words);
    char *command = engine->course.argument = must_format("faas %s", words);
    return course_ask(engine, ORDER(ASK, COMMAND(command), .everywhere = true),
                      events_show_replies);
}

static bool apply(struct engine *engine, const struct verb *verb, char *words) {
    if (starts_with(words, "all ") && words_take(&words))
        return apply_to_all(engine, words);
    struct idset threads = {0};
    struct idset more = {0};
    while (strspn(words, "123456789") && idset_parse(&more, words_take(&words), NULL)) {
        ids_add(&threads, &more);
        idset_free(&more);
    }
    bool is_right = *words && !idset_is_empty(&threads) && idset_count(&threads) <= MOST_THREADS;
    while (is_right && !idset_is_empty(&threads))
        course_ask(
            engine,
            ORDER(ASK, COMMAND(words), .everywhere = true, .number = (int32_t)idset_take(&threads)),
            events_show_replies);
    idset_free(&threads);
    return is_right || verb_misused(engine, verb);
}

bool data_thread(struct engine *engine, const struct verb *verb, char *words) {
    const char *first = words_take(&words);
    uint64_t number = 0;
    if (word_abbreviates(first, "apply", 1))
        return apply(engine, verb, words);
    if (word_abbreviates(first, "name", 1))
        return strlen(words) <= THREAD_NAME_LIMIT
                   ? course_ask(engine, ORDER(NAME, COMMAND(words)), events_show_replies)
                   : events_fail(engine, "A thread's name has %d bytes at most.",
                                 THREAD_NAME_LIMIT);
    if (*first && !quantity_parse_count(first, INT32_MAX, &number, NULL))
        return verb_misused(engine, verb);
    return course_ask(engine, ORDER(THREAD, .number = (int32_t)number), events_show_replies);
}

/* gdb remembers one place for all of its tasks. So each task starts from its own frame, and goes
 * through the listings that have come before. */
bool data_list(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    char *commands[MOST_LISTINGS + 1] = {"frame"};
    if (*words || engine->listings == 0) {
        free(engine->first_listing);
        engine->first_listing = must_format("list %s", words);
        engine->listings = 0;
    }
    must_replace(&engine->repeatable, "list");
    engine->listings = MIN(engine->listings + 1, MOST_LISTINGS);
    for (size_t i = 1; i <= engine->listings; i++)
        commands[i] = i == 1 ? engine->first_listing : "list";
    return course_ask(engine, ORDER(ASK, .n_commands = engine->listings + 1, .commands = commands),
                      events_show_replies);
}

static void show_messages(struct engine *engine) {
    struct course *course = &engine->course;
    struct error error;
    json_t *messages =
        pending_take(course->pending, course->is_for_all ? NULL : &course->ids, &error);
    course->pending = NULL;
    if (!messages)
        events_fail(engine, "%s", error.message);
    else if (!json_is_null(messages))
        events_emit(engine, (struct event){EVENT_MESSAGES, .messages = messages});
    else if (!*course->argument)
        events_fail(engine, "Messages are known only for a job that was started with --trace.");
    json_decref(messages);
}

bool data_messages(struct engine *engine, const struct verb *verb, char *words) {
    if (*words && strcmp(words, "-q") != 0)
        return verb_misused(engine, verb);
    engine->course.argument = must_copy(words);
    engine->course.pending = pending_start(engine->job);
    engine->course.conclude = show_messages;
    return true;
}

bool data_info(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    /* gdb's own lists have other tasks in them, and other numbers. */
    const char *topic = words_take(&words);
    if (word_abbreviates(topic, "breakpoints", 1) || word_abbreviates(topic, "watchpoints", 2) ||
        word_abbreviates(topic, "tracepoints", 2))
        return ledger_list(engine);
    if (word_abbreviates(topic, "tasks", 2) || word_abbreviates(topic, "groups", 2) ||
        word_abbreviates(topic, "inferiors", 3))
        return focus_list(engine);
    if (word_abbreviates(topic, "display", 2))
        return displays_list(engine);
    if (idset_is_empty(&engine->course.ids))
        return events_fail(engine, "No task is left in the focus.");
    if (word_abbreviates(topic, "locals", 2) && !*words)
        return values_ask(engine, ask_for_locals);
    if (word_abbreviates(topic, "threads", 2))
        return course_ask(engine, ORDER(THREADS), events_show_replies);
    if (word_abbreviates(topic, "stack", 1))
        return trace_back(engine, words, false);
    char *command = engine->course.argument = must_format("info %s %s", topic, words);
    if (word_abbreviates(topic, "args", 2) || word_abbreviates(topic, "locals", 2))
        return values_ask(engine, data_ask_for_argument);
    /* These are about where gdb last was, which may be in another task. */
    char *commands[] = {"frame", command};
    if (word_abbreviates(topic, "line", 2) || strcmp(topic, "source") == 0)
        return course_ask(engine, ORDER(ASK, .n_commands = 2, .commands = commands),
                          events_show_replies);
    bool takes_pattern = word_abbreviates(topic, "functions", 2) ||
                         word_abbreviates(topic, "variables", 2) ||
                         word_abbreviates(topic, "types", 2);
    return course_ask(engine, ORDER(ASK, COMMAND(command), .literal = takes_pattern),
                      events_show_replies);
}
