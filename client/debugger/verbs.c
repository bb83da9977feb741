#include "client/debugger/verbs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/debugger/amends.h"
#include "client/debugger/control.h"
#include "client/debugger/data.h"
#include "client/debugger/displays.h"
#include "client/debugger/events.h"
#include "client/debugger/focus.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/macros.h"
#include "client/debugger/points.h"
#include "client/debugger/script.h"
#include "client/debugger/settings.h"
#include "client/debugger/state.h"
#include "client/debugger/tables.h"
#include "client/debugger/values.h"
#include "common/memory.h"

static verb_handler help, echo, shell, nothing, stray, refuse;

enum {
    TASKS = VERB_NEEDS_TASKS,
    WORDS = VERB_NEEDS_WORDS,
    ASKS = TASKS | WORDS,
    STEPS = TASKS | VERB_REPEATS,
    PLACE = VERB_TAKES_PLACE,
    BLOCK = VERB_TAKES_BLOCK,
};

#define OWN_PROCESSES "the farm starts the tasks, and the group keeps track of them"
#define OWN_PROMPT "it wants gdb's own terminal; `solo TASK` gives you one"

/* Where two share an abbreviation, the first has it. */
/* clang-format off */
static const struct verb verbs[] = {
    {"break", "b", points_break, TASKS | PLACE, "[PLACE] [if CONDITION]", "stop there", NULL},
    {"tbreak", "tb", points_break, TASKS | PLACE, "[PLACE] [if CONDITION]", "stop there once in each task", NULL},
    {"hbreak", "hb", points_break, TASKS | PLACE, "[PLACE] [if CONDITION]", NULL, NULL},
    {"thbreak", "thb", points_break, TASKS | PLACE, "[PLACE] [if CONDITION]", NULL, NULL},
    {"rbreak", "rb", points_break_matching, ASKS, "[FILE:]PATTERN", "stop in each function that matches", NULL},
    {"catch", "cat", points_catch, ASKS, "throw | syscall [NAME] | ...", "stop when that happens; also tcatch", NULL},
    {"tcatch", "tc", points_catch, ASKS, "throw | syscall [NAME] | ...", NULL, NULL},
    {"watch", "wa", points_watch, ASKS, "EXPRESSION", "stop when it changes; also rwatch and awatch", NULL},
    {"rwatch", "rw", points_watch, ASKS, "EXPRESSION", NULL, NULL},
    {"awatch", "aw", points_watch, ASKS, "EXPRESSION", NULL, NULL},
    {"trace", "tr", points_trace, ASKS | PLACE, "PLACE EXPRESSION, ...", "record these there, and go on", "tp"},
    {"dprintf", "dp", points_print, ASKS | PLACE, "PLACE, \"FORMAT\", EXPRESSION, ...", "print there, and go on", NULL},
    {"ignore", "ig", amends_ignore, ASKS, "NUMBER COUNT", "have each task pass a point that many times", NULL},
    {"commands", "comm", amends_commands, BLOCK, "[NUMBER...] ... end", "what to do for the tasks that hit a point", NULL},
    {"clear", "cl", amends_clear, TASKS | PLACE, "[PLACE]", "delete the breakpoints there", NULL},
    {"condition", "cond", amends_condition, WORDS, "NUMBER [CONDITION]", "change or remove a point's condition", NULL},
    {"delete", "d", amends_switch, 0, "[NUMBER...]", "take points out of the focus; also disable and enable", NULL},
    {"disable", "dis", amends_switch, 0, "[NUMBER...]", NULL, NULL},
    {"enable", "en", amends_switch, 0, "[once | delete | count COUNT] [NUMBER...]", NULL, NULL},

    {"continue", "c", control_resume, STEPS, "[COUNT] [&]", "run; with &, do not wait", "fg"},
    {"next", "n", control_resume, STEPS, "[COUNT]", "run to the next line; also nexti", NULL},
    {"step", "s", control_resume, STEPS, "[COUNT]", "likewise, into calls; also stepi", NULL},
    {"nexti", "nexti", control_resume, STEPS, "[COUNT]", NULL, "ni"},
    {"stepi", "stepi", control_resume, STEPS, "[COUNT]", NULL, "si"},
    {"finish", "fin", control_resume, STEPS, "", "run until the selected frame returns", NULL},
    {"until", "u", control_resume, STEPS | PLACE, "[PLACE]", "run past a loop, or to a place; also advance", NULL},
    {"advance", "adv", control_resume, ASKS | PLACE, "PLACE", NULL, NULL},
    {"jump", "j", control_resume, ASKS | PLACE, "PLACE", NULL, NULL},
    {"signal", "sig", control_resume, ASKS, "SIGNAL", NULL, NULL},
    {"interrupt", "interr", control_interrupt, TASKS, "", "stop, as Ctrl-C does", NULL},
    {"return", "ret", data_return, TASKS, "[VALUE]", NULL, NULL},
    {"wait", "wai", control_wait, 0, "[TIME]", "wait for tasks that are running, for this long at most", NULL},

    {"backtrace", "ba", data_backtrace, TASKS, "[full] [all] [[-]COUNT]", "one tree of stacks; with locals; with libraries' threads", "bt"},
    {"where", "whe", data_backtrace, TASKS, "[full] [all] [[-]COUNT]", NULL, NULL},
    {"frame", "f", data_select, TASKS, "[NUMBER | function NAME]", "select a frame; also up and down", NULL},
    {"up", "up", data_select, STEPS, "[COUNT]", NULL, NULL},
    {"down", "dow", data_select, STEPS, "[COUNT]", NULL, NULL},
    {"select-frame", "sel", data_select, ASKS, "NUMBER | function NAME", NULL, NULL},
    {"up-silently", "up-", data_select, TASKS, "[COUNT]", NULL, NULL},
    {"down-silently", "down-", data_select, TASKS, "[COUNT]", NULL, NULL},
    {"thread", "t", data_thread, TASKS, "[NUMBER | name NAME | apply all COMMAND]", "select a thread in each task", NULL},
    {"taas", "taa", data_apply, ASKS, "COMMAND", NULL, NULL},
    {"tfaas", "tfa", data_apply, ASKS, "COMMAND", NULL, NULL},
    {"list", "l", data_list, STEPS | PLACE, "[PLACE]", "show source", NULL},
    {"print", "p", values_print, TASKS, "[/FORMAT] EXPRESSION", "show a value, or a slice: a[10]@5, a(10:14)", "inspect"},
    {"output", "ou", values_print, ASKS, "[/FORMAT] EXPRESSION", NULL, NULL},
    {"call", "call", values_print, ASKS, "EXPRESSION", NULL, NULL},
    {"display", "disp", displays_add, TASKS, "[/FORMAT] [EXPRESSION]", "show it at each stop; also undisplay", NULL},
    {"undisplay", "und", displays_remove, 0, "[NUMBER...]", NULL, NULL},
    {"set", "set", settings_set, WORDS, "var ASSIGNMENT | patience TIME | ...", "assign in each task, or change a setting", NULL},
    {"handle", "ha", settings_change, ASKS, "SIGNAL ACTION...", NULL, NULL},
    {"directory", "dir", settings_change, ASKS, "FOLDER", NULL, NULL},
    {"skip", "sk", settings_change, ASKS, "WHAT", NULL, NULL},
    {"unset", "uns", settings_change, ASKS, "WHAT", NULL, NULL},
    {"info", "i", data_info, WORDS, "locals | threads | breakpoints | tasks | ...", "list them", NULL},
    {"messages", "mes", data_messages, 0, "[-q]", "pending sends and receives, and any deadlock; needs --trace", NULL},
    {"summarize", "sum", tables_digest, ASKS, "ARRAY", "count, minimum, maximum and mean", "summarise"},
    {"nan", "nan", tables_digest, ASKS, "ARRAY", "look for NaN and infinity", NULL},
    {"compare", "compa", tables_compare, ASKS, "EXPRESSION", "find the elements that differ between tasks", NULL},
    {"save", "sav", tables_save, ASKS, "FILE EXPRESSION", "write every task's elements as CSV", NULL},

    {"if", "if", script_branch, ASKS | BLOCK, "CONDITION ... [else ...] end", "commands for the tasks in which it holds", NULL},
    {"while", "whi", script_loop, ASKS | BLOCK, "CONDITION ... end", "repeat them in each task, as long as it does", NULL},
    {"loop_break", "loop_b", script_leave_loop, 0, "", NULL, NULL},
    {"loop_continue", "loop_c", script_leave_loop, 0, "", NULL, NULL},
    {"define", "def", macros_define, WORDS | BLOCK, "NAME ... end", "a command of your own; also document and alias", NULL},
    {"document", "doc", macros_document, WORDS | BLOCK, "NAME ... end", NULL, NULL},
    {"alias", "al", macros_alias, WORDS, "NAME = COMMAND", NULL, NULL},
    {"python", "py", script_python, TASKS, "... end", NULL, NULL},
    {"python-interactive", "python-", script_python, TASKS, "EXPRESSION", NULL, "pi"},
    {"compile", "compi", data_compile, ASKS, "[code | print] C-CODE, on one line", NULL, "expression"},
    {"pipe", "pip", script_pipe, WORDS, "COMMAND | SHELL-COMMAND", "give its answers to a program here", NULL},
    {"source", "so", script_source, WORDS, "FILE", "take commands from a file, or Python from FILE.py", NULL},
    {"shell", "she", shell, 0, "[COMMAND]", NULL, NULL},
    {"make", "mak", shell, 0, "[ARGUMENT...]", NULL, NULL},
    {"silent", "silent", nothing, 0, "", NULL, "dont-repeat"},
    {"end", "end", stray, 0, "", NULL, "else"},

    {"focus", "fo", focus_choose, 0, "[TASKS | where CONDITION]", "choose the tasks that commands are for", NULL},
    {"group", "gr", focus_name_group, WORDS, "NAME [TASKS]", "name the focus, or those tasks", NULL},
    {"on", "on", focus_once, WORDS, "TASKS COMMAND", "one command for other tasks", NULL},
    {"solo", "solo", control_solo, WORDS, "TASK", "hand a task to gdb itself, until that quits", NULL},
    {"attach", "at", focus_attach, WORDS, "IDS", "take tasks of this job into the group", NULL},
    {"detach", "det", control_leave, TASKS, "", "let the focus run on without a debugger", NULL},
    {"kill", "k", control_leave, TASKS, "", "kill the focus", NULL},
    {"disconnect", "disc", control_quit, 0, "", "leave, with every task halted for later", NULL},
    {"quit", "q", control_quit, 0, "[STATUS]", "detach and leave; a job that began here is cancelled", "exit"},
    {"echo", "ec", echo, 0, "TEXT", NULL, NULL},
    {"help", "h", help, 0, "[COMMAND]", "this list", NULL},

    {"run", "r", refuse, 0, OWN_PROCESSES, NULL, "starti"},
    {"start", "sta", refuse, 0, OWN_PROCESSES, NULL, "restart"},
    {"target", "tar", refuse, 0, OWN_PROCESSES, NULL, "core-file"},
    {"file", "fil", refuse, 0, OWN_PROCESSES, NULL, "checkpoint"},
    {"inferior", "infe", refuse, 0, "use `focus`", NULL, "task"},
    {"add-inferior", "add-i", refuse, 0, OWN_PROCESSES, NULL, "clone-inferior"},
    {"remove-inferiors", "remove-i", refuse, 0, OWN_PROCESSES, NULL, NULL},
    {"explore", "expl", refuse, 0, OWN_PROMPT, NULL, "actions"},
    {"guile", "gu", refuse, 0, OWN_PROMPT, NULL, "guile-repl"},
    {"layout", "lay", refuse, 0, OWN_PROMPT, NULL, "winheight"},
    {"edit", "ed", refuse, 0, OWN_PROMPT, NULL, "tui"},
};
/* clang-format on */

#define VERBS_END (verbs + COUNT_OF(verbs))

/* That with which the line starts, or NULL. */
static const struct verb *find(const char *line) {
    char *word = must_format("%.*s", (int)syntax_measure_verb(line), line);
    const struct verb *verb = verbs;
    while (verb < VERBS_END && !word_abbreviates(word, verb->name, strlen(verb->shortest)) &&
           !(verb->alias && strcmp(word, verb->alias) == 0))
        verb++;
    free(word);
    return verb < VERBS_END ? verb : NULL;
}

const char *verbs_spell_out(const char *word) {
    const struct verb *verb = find(word);
    return verb ? verb->name : NULL;
}

bool verb_is(const struct verb *verb, const char *name) {
    return strcmp(verb->name, name) == 0;
}

bool verb_misused(struct engine *engine, const struct verb *verb) {
    return events_fail(engine, "Usage: %s %s", verb->name, verb->usage);
}

static bool refuse(struct engine *engine, const struct verb *verb, UNUSED char *words) {
    return events_fail(engine, "That command is not for a group: %s.", verb->usage);
}

static bool nothing(UNUSED struct engine *engine, UNUSED const struct verb *verb,
                    UNUSED char *words) {
    return true;
}

static bool stray(struct engine *engine, UNUSED const struct verb *verb, UNUSED char *words) {
    return events_fail(engine, "No block is open.");
}

static bool shell(struct engine *engine, const struct verb *verb, char *words) {
    char *command = must_format("%s%s", verb_is(verb, "make") ? "make " : "", words);
    events_emit(engine, (struct event){EVENT_SHELL, .text = command});
    free(command);
    return true;
}

static bool echo(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    char *end = words;
    for (const char *at = words; *at; at++) {
        bool is_escaped = *at == '\\' && at[1];
        at += is_escaped;
        *end++ = (char)(is_escaped && *at == 'n' ? '\n' : is_escaped && *at == 't' ? '\t' : *at);
    }
    events_note_lines(engine, "", (struct text){words, (size_t)(end - words)});
    return true;
}

static void explain(struct engine *engine, const struct verb *verb) {
    char *form = must_format("%s %s", verb->name, verb->usage);
    events_note(engine, "%-36s %s", form, verb->help);
    free(form);
}

static bool help(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    const struct verb *topic = find(words);
    if (macros_explain(engine, words))
        return true;
    if (topic && topic->help) {
        explain(engine, topic);
    } else if (*words) {
        char *line = must_format("help %s", words);
        data_pass_on(engine, line);
        free(line);
    } else {
        for (topic = verbs; topic < VERBS_END; topic++)
            if (topic->help)
                explain(engine, topic);
        macros_list(engine);
        events_note(engine,
                    "TASKS are ids such as 0-3,8, a group's name, all, stopped or running.");
        events_note(engine, "Any other command goes to gdb, once for each task in the focus.");
    }
    return true;
}

bool verbs_obey(struct engine *engine, char *line) {
    line += strspn(line, " \t");
    for (size_t size = strlen(line); size > 0 && isspace((uint8_t)line[size - 1]);)
        line[--size] = '\0';
    if (!*line || *line == '#')
        return true;
    const struct verb *verb = find(*line == '!' ? "shell" : *line == '|' ? "pipe" : line);
    char *words = line + (syntax_measure_verb(line) ?: *line == '!' || *line == '|');
    char *name = must_format("%.*s", (int)(words - line), line);
    words += strspn(words, " \t");
    bool is_users = macros_exist(engine, name);
    unsigned traits = is_users ? VERB_REPEATS : verb ? verb->traits : TASKS;
    must_replace(&engine->repeatable, traits & VERB_REPEATS ? line : NULL);
    bool is_script = macros_call_hooks(engine, verb && !is_users ? verb->name : name, line) ||
                     macros_call(engine, name, words);
    free(name);
    if (is_script)
        return true;
    if (!verb || verb->handle != data_list)
        engine->listings = 0;
    if ((traits & VERB_NEEDS_WORDS && !*words) ||
        (traits & VERB_TAKES_BLOCK && !engine->course.statement.is_block))
        return verb_misused(engine, verb);
    if (traits & VERB_NEEDS_TASKS && idset_is_empty(&engine->course.ids))
        return events_fail(engine, idset_is_empty(&engine->members)
                                       ? "No task is left in the group."
                                       : "No task is left in the focus; try `focus all`.");
    return verb ? verb->handle(engine, verb, words) : data_pass_on(engine, line);
}

void verbs_obey_aside(struct engine *engine, const char *line) {
    char *repeatable = must_copy(engine->repeatable);
    char *copy = must_copy(line);
    verbs_obey(engine, copy);
    free(copy);
    free(engine->repeatable);
    engine->repeatable = repeatable;
}

/* ---- Completion */

/* gdb gives whole lines. */
static void offer_words(struct engine *engine) {
    const struct answers *replies = &engine->course.replies;
    const Group__Saying *reply = answers_count(replies) ? answers_items(replies)[0]->saying : NULL;
    char *lines = must_copy(reply && reply->kind == GROUP__SAYING__KIND__VALUE ? reply->text : "");
    size_t skipped = strlen(engine->course.argument);
    struct buffer words = {0};
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (strlen(line) > skipped && !strstr(line, "***"))
            MUST(buffer_format(&words, "%s\n", line + skipped));
    events_emit(engine, (struct event){EVENT_COMPLETIONS, .text = (char *)words.data ?: ""});
    buffer_free(&words);
    free(lines);
}

static void offer_verbs(struct engine *engine, const char *start) {
    struct buffer words = {0};
    for (const struct verb *verb = verbs; verb < VERBS_END; verb++)
        if (verb->handle != refuse && word_abbreviates(start, verb->name, 0))
            MUST(buffer_format(&words, "%s\n", verb->name));
    macros_complete(engine, start, &words);
    events_emit(engine, (struct event){EVENT_COMPLETIONS, .text = (char *)words.data ?: ""});
    buffer_free(&words);
}

void verbs_complete(struct engine *engine, const char *line) {
    struct course *course = &engine->course;
    line += strspn(line, " ");
    const char *space = strrchr(line, ' ');
    if (!space) {
        offer_verbs(engine, line);
        return;
    }
    const struct verb *verb = find(line);
    if (!verb || verb->handle == data_info || verb->handle == settings_set)
        course->argument = must_format("%.*s", (int)(space + 1 - line), line);
    else if (verb->traits & VERB_TAKES_PLACE && space == strchr(line, ' '))
        course->argument = must_copy("break ");
    else
        course->argument = must_copy("print ");
    ids_remove(&course->ids, &engine->running);
    struct idset one = {0};
    MUST(idset_is_empty(&course->ids) ||
         idset_add(&one, ids_first(&course->ids), ids_first(&course->ids)));
    idset_free(&course->ids);
    course->ids = one;
    char *command = must_format("complete %s%s", course->argument, space + 1);
    course_ask(engine, ORDER(ASK, COMMAND(command), .literal = true), offer_words);
    free(command);
}
