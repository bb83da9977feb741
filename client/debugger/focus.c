#include "client/debugger/focus.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/state.h"
#include "client/debugger/verbs.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

#define JOINING_PATIENCE (15 * SECOND)

struct named_group {
    char *name;
    struct idset ids;
    struct list_node in_engine;
};

const char *engine_focus(const struct engine *engine) {
    return engine->focus_name ?: "all";
}

struct idset engine_focused(const struct engine *engine) {
    return ids_among(&engine->members, engine->focus_name ? &engine->focus : &engine->members);
}

static struct named_group *find_group(const struct engine *engine, const char *name) {
    LIST_EACH (group, &engine->groups, struct named_group, in_engine)
        if (strcmp(group->name, name) == 0)
            return group;
    return NULL;
}

static bool is_built_in(const char *name) {
    return strcmp(name, "all") == 0 || strcmp(name, "stopped") == 0 || strcmp(name, "running") == 0;
}

/* Makes the course one for the members that `word` names. */
static bool choose(struct engine *engine, const char *word) {
    const struct named_group *group = find_group(engine, word);
    struct idset named = {0};
    struct error error;
    if (group)
        ids_add(&named, &group->ids);
    else if (is_built_in(word))
        ids_add(&named, strcmp(word, "running") == 0 ? &engine->running : &engine->members);
    else if (!isdigit((uint8_t)*word))
        return events_fail(engine, "There is no group called \"%s\".", word);
    else if (!idset_parse(&named, word, &error))
        return events_fail(engine, "%s", error.message);
    if (strcmp(word, "stopped") == 0)
        ids_remove(&named, &engine->running);
    course_confine(engine, &named);
    engine->course.is_for_all = strcmp(word, "all") == 0;
    idset_free(&named);
    return engine->course.is_for_all || !idset_is_empty(&engine->course.ids) ||
           events_fail(engine, "No task in the group is among \"%s\".", word);
}

static void show_focus(struct engine *engine) {
    struct idset ids = engine_focused(engine);
    char *text = ids_text(&ids);
    events_note(engine, "The focus is [%s]: %" PRIu64 " of %" PRIu64 " tasks.", text,
                idset_count(&ids), idset_count(&engine->members));
    free(text);
    idset_free(&ids);
}

/* On the course's tasks. `name` is that of a group, or NULL. */
static void set_focus(struct engine *engine, const char *name) {
    const struct course *course = &engine->course;
    idset_free(&engine->focus);
    ids_add(&engine->focus, &course->ids);
    free(engine->focus_name);
    engine->focus_name = course->is_for_all ? NULL : must_copy(name) ?: ids_text(&course->ids);
    show_focus(engine);
}

/* gdb is asked for the condition's negation, which is 0 or false where the condition holds. */
static bool is_false(const char *value) {
    return strcmp(value, "0") == 0 || strcmp(value, "0x0") == 0 || strcmp(value, "false") == 0 ||
           strcmp(value, ".FALSE.") == 0;
}

bool focus_ask_whether(struct engine *engine, const char *condition, course_step *conclude) {
    char *command = must_format("output (%s) == 0", condition);
    course_ask(engine, ORDER(ASK, COMMAND(command)), conclude);
    free(command);
    return true;
}

struct idset focus_take_holders(struct engine *engine) {
    const struct answers *replies = &engine->course.replies;
    struct idset holders = {0};
    events_show_errors(engine);
    for (size_t i = 0; i < answers_count(replies); i++)
        if (is_false(answers_items(replies)[i]->saying->text))
            ids_add(&holders, &answers_items(replies)[i]->ids);
    return holders;
}

static void focus_on_the_true(struct engine *engine) {
    struct idset holders = focus_take_holders(engine);
    course_confine(engine, &holders);
    idset_free(&holders);
    if (idset_is_empty(&engine->course.ids))
        events_fail(engine, "That holds in no task, so the focus stays as it was.");
    else
        set_focus(engine, NULL);
}

bool focus_choose(struct engine *engine, const struct verb *verb, char *words) {
    const char *word = words_take(&words);
    bool has_condition = strcmp(word, "where") == 0;
    if (has_condition != (*words != '\0'))
        return verb_misused(engine, verb);
    if (*word && !choose(engine, has_condition ? "all" : word))
        return false;
    if (has_condition)
        focus_ask_whether(engine, words, focus_on_the_true);
    else if (*word)
        set_focus(engine, find_group(engine, word) ? word : NULL);
    else
        show_focus(engine);
    return true;
}

bool focus_once(struct engine *engine, const struct verb *verb, char *words) {
    const char *tasks = words_take(&words);
    if (!*words || starts_with(words, "on "))
        return verb_misused(engine, verb);
    bool obeyed = choose(engine, tasks) && verbs_obey(engine, words);
    char *again = engine->repeatable ? must_format("on %s %s", tasks, engine->repeatable) : NULL;
    free(engine->repeatable);
    engine->repeatable = again;
    return obeyed;
}

static void list_set(struct engine *engine, const struct idset *set, const char *what) {
    struct idset ids = ids_among(&engine->members, set);
    char *text = ids_text(&ids);
    if (!idset_is_empty(&ids))
        events_note(engine, "[%s] %s", text, what);
    free(text);
    idset_free(&ids);
}

bool focus_name_group(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    const char *name = words_take(&words);
    if (!isalpha((uint8_t)*name) || is_built_in(name) || strcmp(name, "where") == 0)
        return events_fail(engine, "A group cannot be called \"%s\".", name);
    if (*words && !choose(engine, words))
        return false;
    struct named_group *group = find_group(engine, name) ?: NEW(struct named_group);
    must_replace(&group->name, name);
    idset_free(&group->ids);
    ids_add(&group->ids, &engine->course.ids);
    list_join(&engine->groups, &group->in_engine);
    list_set(engine, &group->ids, name);
    return true;
}

bool focus_list(struct engine *engine) {
    struct idset stopped = ids_without(&engine->members, &engine->running);
    list_set(engine, &stopped, "stopped");
    list_set(engine, &engine->running, "running");
    idset_free(&stopped);
    LIST_EACH (leg, &engine->legs, struct leg, in_engine) {
        char *where = must_format("on agent %s", leg->agent);
        list_set(engine, &leg->ids, where);
        free(where);
    }
    LIST_EACH (group, &engine->groups, struct named_group, in_engine)
        list_set(engine, &group->ids, group->name);
    show_focus(engine);
    return true;
}

bool focus_attach(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    struct idset *ids = &engine->course.ids;
    halter_selection live = {words, 1U << HALTER_RUNNING | 1U << HALTER_HALTED | 1U << HALTER_HELD};
    halter_error error;
    halter_listing *listing =
        halter_list_tasks(engine->job, &(halter_list_options){.selection = live}, &error);
    int code = listing ? HALTER_OK : error.code;
    idset_free(ids);
    for (halter_task *task;
         listing && (code = halter_listing_next_task(listing, &task, &error)) == HALTER_OK;) {
        uint32_t id = halter_task_id(task);
        MUST(idset_contains(&engine->members, id) || idset_add(ids, id, id));
        engine_offer(engine, task);
    }
    halter_listing_free(listing);
    course_await(engine, JOINING_PATIENCE);
    if (code < 0)
        return events_fail(engine, "%s", error.message);
    return !idset_is_empty(ids) ||
           events_fail(engine, "None of those has a process and is outside the group.");
}

void focus_free(struct engine *engine) {
    LIST_EACH (group, &engine->groups, struct named_group, in_engine) {
        free(group->name);
        idset_free(&group->ids);
        free(group);
    }
    free(engine->focus_name);
    idset_free(&engine->focus);
}
