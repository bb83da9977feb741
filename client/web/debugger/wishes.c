#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/group/entry.h"
#include "client/cli/listing.h"
#include "client/debugger/ids.h"
#include "client/web/debugger/sitting.h"
#include "common/clock.h"
#include "common/memory.h"

/* A command waits this long for tasks that are still in a step, so that they stay abreast however
 * fast a key is pressed. */
#define STEP_PATIENCE (2 * SECOND)

enum {
    MOST_WATCHES = 64,
};

/* The members of a wish's body, of which each action takes some. What is absent is "" or 0. */
struct terms {
    const char *text;
    const char *path;
    const char *tasks;
    int line;
    int is_on;
};

typedef void granter(struct sitting *sitting, struct wish *wish, const struct terms *terms);

static void log_command(struct sitting *sitting, const char *line) {
    sitting_add(sitting, "log", entry_text("command", line));
}

/* ---- Those that need no turn of the engine's */

static void welcome(UNUSED struct sitting *sitting, UNUSED struct wish *wish,
                    UNUSED const struct terms *terms) {
}

static void interrupt(struct sitting *sitting, UNUSED struct wish *wish,
                      UNUSED const struct terms *terms) {
    if (sitting->muster.is_open)
        engine_interrupt(sitting->engine);
}

static void read_source(struct sitting *sitting, struct wish *wish, const struct terms *terms) {
    struct buffer text = {0};
    if (sources_read(&sitting->sources, sitting->job, terms->path, &text, &wish->error))
        wish->reply = json_pack("{s:o,s:b}", "text", listing_json_text((char *)text.data),
                                "is_newer", sources_is_newer(&sitting->sources, terms->path));
    buffer_free(&text);
}

/* ---- Those that do */

static void execute(struct sitting *sitting, UNUSED struct wish *wish, const struct terms *terms) {
    if (*terms->text)
        log_command(sitting, terms->text);
    engine_execute(sitting->engine, terms->text);
}

static void complete(struct sitting *sitting, UNUSED struct wish *wish, const struct terms *terms) {
    engine_complete(sitting->engine, terms->text);
}

static void log_at(struct sitting *sitting, const char *verb, const struct terms *terms) {
    char *line = must_format("%s %s:%d%s%s", verb, basename(terms->path), terms->line,
                             *terms->text ? " if " : "", terms->text);
    log_command(sitting, line);
    free(line);
}

static void break_at(struct sitting *sitting, UNUSED struct wish *wish, const struct terms *terms) {
    log_at(sitting, "break", terms);
    engine_break_at(sitting->engine, terms->path, (uint32_t)terms->line, terms->text);
}

static void run_to(struct sitting *sitting, UNUSED struct wish *wish, const struct terms *terms) {
    log_at(sitting, "advance", terms);
    engine_run_to(sitting->engine, terms->path, (uint32_t)terms->line);
}

static void select_at(struct sitting *sitting, struct wish *wish, const struct terms *terms) {
    struct idset ids = {0};
    if (idset_parse(&ids, terms->tasks, &wish->error))
        engine_select_at(sitting->engine, &ids, terms->path, (uint32_t)terms->line);
    idset_free(&ids);
}

static void watch(struct sitting *sitting, struct wish *wish, const struct terms *terms) {
    json_t *watches = sitting->panels.watches = sitting->panels.watches ?: json_array();
    for (size_t i = json_array_size(watches); i-- > 0;)
        if (strcmp(json_string_value(json_array_get(watches, i)), terms->text) == 0)
            json_array_remove(watches, i);
    if (terms->is_on && json_array_size(watches) == MOST_WATCHES)
        fail(&wish->error, ERROR_LIMIT, "there can be only %d watches", MOST_WATCHES);
    else if (terms->is_on && *terms->text)
        MUST(json_array_append_new(watches, json_string(terms->text)) == 0);
}

static void draw_array(struct sitting *sitting, UNUSED struct wish *wish,
                       const struct terms *terms) {
    must_replace(&sitting->panels.array, *terms->text ? terms->text : NULL);
}

static void want_messages(struct sitting *sitting, UNUSED struct wish *wish,
                          const struct terms *terms) {
    sitting->panels.wants_messages = terms->is_on;
}

static const struct action {
    const char *name;
    granter *grant;
    bool is_immediate;
    bool awaits_steps;
    bool changes_nothing;
} actions[] = {
    {"open", welcome, .is_immediate = true, .changes_nothing = true},
    {"source", read_source, .is_immediate = true, .changes_nothing = true},
    {"interrupt", interrupt, .is_immediate = true},
    {"command", execute, .awaits_steps = true},
    {"advance", run_to, .awaits_steps = true},
    {"complete", complete, .changes_nothing = true},
    {"break", break_at, .changes_nothing = false},
    {"select", select_at, .changes_nothing = false},
    {"watch", watch, .changes_nothing = false},
    {"array", draw_array, .changes_nothing = false},
    {"messages", want_messages, .changes_nothing = false},
};

/* NULL, with the wish's error, unless it is well formed. */
static const struct action *understand(struct wish *wish, struct terms *terms) {
    const char *name;
    json_error_t mistake;
    *terms = (struct terms){.text = "", .path = "", .tasks = ""};
    if (json_unpack_ex(wish->body, &mistake, JSON_STRICT, "{s:s,s?s,s?s,s?s,s?i,s?b}", "action",
                       &name, "text", &terms->text, "path", &terms->path, "tasks", &terms->tasks,
                       "line", &terms->line, "on", &terms->is_on) != 0) {
        fail(&wish->error, ERROR_INVALID, "the request cannot be read: %s", mistake.text);
        return NULL;
    }
    if (strpbrk(terms->text, "\r\n") || terms->line < 0) {
        fail(&wish->error, ERROR_INVALID, "the text must be one line, and lines count from 1");
        return NULL;
    }
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++)
        if (strcmp(action->name, name) == 0)
            return action;
    fail(&wish->error, ERROR_INVALID, "the debugger has no action '%s'", name);
    return NULL;
}

static void grant(struct sitting *sitting, const struct action *action, struct wish *wish,
                  const struct terms *terms) {
    action->grant(sitting, wish, terms);
    tableau_follow(&sitting->tableau, sitting->engine);
    if (!action->changes_nothing)
        panels_invalidate(&sitting->panels);
    sitting->is_tableau_stale = true;
}

/* When the steps that are under way in the focus no longer hold a command up. */
static int64_t end_of_steps(const struct sitting *sitting) {
    struct idset focus = engine_focused(sitting->engine);
    struct idset stepping = ids_among(&focus, &sitting->tableau.moving);
    bool is_still = idset_is_empty(&stepping);
    idset_free(&stepping);
    idset_free(&focus);
    return is_still ? 0 : sitting->tableau.last_motion + STEP_PATIENCE;
}

static int64_t begin_first(struct sitting *sitting) {
    struct wish *wish = LIST_FRONT(&sitting->wishes, struct wish, node);
    struct terms terms;
    const struct action *action = understand(wish, &terms);
    int64_t start = action->awaits_steps ? end_of_steps(sitting) : 0;
    if (clock_now() < start)
        return start;
    if (!sitting->muster.is_open) {
        muster_open(&sitting->muster);
        return 0;
    }
    list_leave(&wish->node);
    sitting->wish = wish;
    grant(sitting, action, wish, &terms);
    return 0;
}

static void conclude(struct sitting *sitting) {
    if (sitting->has_quit && !sitting->has_detached &&
        !idset_is_empty(engine_members(sitting->engine))) {
        sitting->has_detached = true;
        engine_execute_aside(sitting->engine, "on all detach");
        return;
    }
    if (sitting->has_quit)
        fail(&sitting->brief->ending, ERROR_NOT_FOUND, "the tasks run on without a debugger");
    hatch_answer(sitting->hatch, sitting->wish);
    sitting->wish = NULL;
    sitting->is_tableau_stale = true;
}

int64_t wishes_tend(struct sitting *sitting) {
    int64_t wake = NEVER;
    LIST_EACH (wish, &sitting->wishes, struct wish, node) {
        struct terms terms;
        const struct action *action = understand(wish, &terms);
        if (action && !action->is_immediate)
            continue;
        if (action)
            grant(sitting, action, wish, &terms);
        list_leave(&wish->node);
        hatch_answer(sitting->hatch, wish);
        wake = 0;
    }
    if (sitting->wish && !engine_is_busy(sitting->engine)) {
        conclude(sitting);
        return 0;
    }
    bool is_free = !engine_is_busy(sitting->engine) || !sitting->muster.is_open;
    int64_t start = is_free && sitting->wishes.count > 0 ? begin_first(sitting) : NEVER;
    return MIN(wake, start);
}

/* ---- What the engine leaves to its driver */

static void advise_solo(struct sitting *sitting, uint32_t task) {
    char *command = command_suggest(server_invocation(sitting->brief->server),
                                    "debug %" PRIu64 ".%u", sitting->brief->job, task);
    char *advice = must_format("Task %u is free for `%s`. Then take it back with `attach %u`.",
                               task, command, task);
    sitting_add(sitting, "log", entry_text("note", advice));
    free(advice);
    free(command);
}

static void answer_with(struct sitting *sitting, json_t *reply) {
    if (sitting->wish && !sitting->wish->reply)
        sitting->wish->reply = json_incref(reply);
    json_decref(reply);
}

void wishes_hear(struct sitting *sitting, const struct event *event) {
    switch (event->kind) {
    case EVENT_COMPLETIONS:
        answer_with(sitting, json_pack("{s:o}", "completions", listing_json_text(event->text)));
        break;
    case EVENT_FILE:
        answer_with(sitting,
                    json_pack("{s:o,s:o}", "name", listing_json_text(event->text), "contents",
                              listing_json_text((char *)event->contents->data)));
        break;
    case EVENT_SOLO:
        advise_solo(sitting, ids_first(event->ids));
        break;
    case EVENT_QUIT:
        sitting->has_quit = true;
        break;
    case EVENT_DISCONNECTED:
        fail(&sitting->brief->ending, ERROR_NOT_FOUND, "the tasks stay halted");
        break;
    default:
        sitting_add(sitting, "log", entry_text("error", "That command is for a terminal."));
    }
}
