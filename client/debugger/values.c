#include "client/debugger/values.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/data.h"
#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/state.h"
#include "common/memory.h"
#include "proto/group/value.h"

enum {
    /* A container that has yet to be constructed may claim any length, and lists of variables are
     * full of those. */
    REACH_IN_PASSING = 4096,
    REACH_OF_PRINT = 1 << 24,
};

/* ---- A closer look */

void values_conclude(struct engine *engine) {
    struct course *course = &engine->course;
    struct answer **answers = answers_items(&course->replies);
    struct idset doubtful = {0};
    for (size_t i = 0; course->query && i < answers_count(&course->replies); i++)
        if (answers[i]->saying->kind == GROUP__SAYING__KIND__VALUE &&
            idset_count(&answers[i]->ids) > 1 && value_is_abridged(answers[i]->saying->text))
            ids_add(&doubtful, &answers[i]->ids);
    for (size_t i = 0; i < answers_count(&course->replies); i++)
        ids_remove(&answers[i]->ids, &doubtful);
    if (idset_is_empty(&doubtful)) {
        /* A display is shown only where it makes sense. */
        for (size_t i = 0; course->is_own && i < answers_count(&course->replies); i++)
            if (answers[i]->saying->kind == GROUP__SAYING__KIND__ERROR)
                idset_free(&answers[i]->ids);
        events_show_replies(engine);
        return;
    }
    course->query(engine, &doubtful, course->reach);
    course->query = NULL;
    course->conclude = values_conclude;
    idset_free(&doubtful);
}

bool values_ask(struct engine *engine, course_query *query) {
    struct course *course = &engine->course;
    query(engine, &course->ids, 0);
    course->query = query;
    course->reach = REACH_IN_PASSING;
    course->conclude = values_conclude;
    return true;
}

/* ---- print */

size_t values_measure_flags(const char *words) {
    const char *end = *words == '-' ? strstr(words, "-- ") : NULL;
    return *words == '/' ? strcspn(words, " \t") : end ? (size_t)(end + 2 - words) : 0;
}

/* The second look is at the value that the first has left in the history. */
static void ask_to_print(struct engine *engine, const struct idset *ids, uint32_t reach) {
    char *words = engine->course.argument;
    char *flags = must_format("%.*s", (int)values_measure_flags(words), words);
    char *expression = words + strlen(flags);
    char *commands[] = {flags, reach || !*expression ? "$" : expression};
    legs_send(engine, ORDER(PRINT, .n_commands = 2, .commands = commands, .reach = reach), ids);
    free(flags);
}

bool values_print(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    bool is_aside = engine->course.is_aside;
    engine->course.argument = must_format("%s%s", is_aside ? "output " : "", words);
    values_ask(engine, is_aside ? data_ask_for_argument : ask_to_print);
    engine->course.reach = REACH_OF_PRINT;
    return true;
}
