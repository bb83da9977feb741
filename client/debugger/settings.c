#include "client/debugger/settings.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/data.h"
#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/state.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/quantity.h"

static void keep_setting(struct engine *engine) {
    struct course *course = &engine->course;
    MUST(buffer_append(&engine->settings, (void *)&course->argument, sizeof(char *)));
    course->argument = NULL;
    events_show_replies(engine);
}

/* Tasks that share a gdb share its settings, so these are never for the focus alone. */
bool settings_apply(struct engine *engine, const char *command) {
    struct course *course = &engine->course;
    course->argument = must_copy(command);
    ids_add(&course->ids, &engine->members);
    return course_ask(engine, ORDER(SETTING, COMMAND(course->argument)), keep_setting);
}

static bool join(struct engine *engine, const struct verb *verb, const char *words,
                 bool (*obey)(struct engine *engine, const char *command)) {
    char *command = must_format("%s %s", verb->name, words);
    bool obeyed = obey(engine, command);
    free(command);
    return obeyed;
}

bool settings_change(struct engine *engine, const struct verb *verb, char *words) {
    return join(engine, verb, words, settings_apply);
}

static bool set_patience(struct engine *engine, const char *time) {
    int64_t patience;
    struct error error;
    if (!quantity_parse_duration(time, &patience, &error))
        return events_fail(engine, "%s", error.message);
    engine->patience = MAX(1, MIN(patience, 1000 * DAY));
    return true;
}

bool settings_set(struct engine *engine, const struct verb *verb, char *words) {
    static const char *const fixed[] = {
        "non-stop",          "mi-async",   "confirm", "detach-on-fork", "follow-fork-mode",
        "follow-exec-mode",  "pagination", "height",  "radix",          "output-radix",
        "may-call-functions"};
    char *copy = must_copy(words);
    char *rest = copy;
    const char *first = words_take(&rest);
    bool is_fixed = false;
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        is_fixed |= word_abbreviates(first, fixed[i], 4) && !strchr(words, '=');
    bool done = true;
    if (strcmp(first, "patience") == 0)
        done = set_patience(engine, rest);
    else if (word_abbreviates(first, "logging", 3))
        events_note(engine, "In a group, --report FILE keeps a log.");
    else if (is_fixed)
        events_note(engine, "In a group, %s stays as it is.", first);
    else if (word_abbreviates(first, "variable", 3) || strchr(words, '=') || *first == '$' ||
             strstr(first, "++") || strstr(first, "--"))
        done = join(engine, verb, words, data_pass_on);
    else
        done = settings_change(engine, verb, words);
    free(copy);
    return done;
}
