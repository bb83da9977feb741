#include "client/debugger/displays.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/amends.h"
#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/state.h"
#include "client/debugger/values.h"
#include "common/memory.h"

struct display {
    uint32_t number;
    char *words;
    struct idset ids;
    bool is_for_all;
    bool is_disabled;
    struct list_node in_engine;
};

static void display_free(struct display *display) {
    list_leave(&display->in_engine);
    idset_free(&display->ids);
    free(display->words);
    free(display);
}

void displays_free(struct engine *engine) {
    LIST_EACH (display, &engine->displays, struct display, in_engine)
        display_free(display);
}

/* The one with the course's number, or all for 0. */
static void ask_for_displays(struct engine *engine, const struct idset *ids, uint32_t reach) {
    uint32_t number = (uint32_t)engine->course.number;
    LIST_EACH (display, &engine->displays, struct display, in_engine) {
        if (display->is_disabled || (number && display->number != number))
            continue;
        const char *words = display->words;
        bool examines = *words == '/' && strcspn(words, "is") < values_measure_flags(words);
        char *command = must_format("%s %s", examines ? "x" : "output", words);
        char *title = must_format("%u: %s", display->number, words);
        struct idset meant = ids_among(ids, display->is_for_all ? ids : &display->ids);
        legs_send(engine, ORDER(ASK, COMMAND(command), .title = title, .reach = reach), &meant);
        idset_free(&meant);
        free(title);
        free(command);
    }
}

void displays_show(struct engine *engine) {
    values_ask(engine, ask_for_displays);
}

/* One that names nothing in any task is a mistake. One that cannot be read yet is not. */
static void keep_if_sound(struct engine *engine) {
    const struct answers *replies = &engine->course.replies;
    bool is_sound = false;
    for (size_t i = 0; i < answers_count(replies); i++) {
        const Group__Saying *saying = answers_items(replies)[i]->saying;
        is_sound |= saying->kind != GROUP__SAYING__KIND__ERROR ||
                    strstr(saying->text, "Cannot access") || strstr(saying->text, "is running");
    }
    if (!is_sound) {
        engine->last_display--;
        display_free(LIST_OWNER(engine->displays.last, struct display, in_engine));
    }
    values_conclude(engine);
}

bool displays_add(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    struct course *course = &engine->course;
    if (!*words)
        return values_ask(engine, ask_for_displays);
    struct display *display = NEW(struct display);
    *display = (struct display){++engine->last_display, must_copy(words),
                                .is_for_all = course->is_for_all};
    ids_add(&display->ids, &course->ids);
    list_append(&engine->displays, &display->in_engine);
    course->number = (int32_t)display->number;
    values_ask(engine, ask_for_displays);
    course->conclude = keep_if_sound;
    return true;
}

bool displays_amend(struct engine *engine, const char *verb, const char *numbers) {
    struct idset chosen = {0};
    bool found = !*numbers;
    if (!amends_parse_numbers(engine, numbers, &chosen))
        return false;
    LIST_EACH (display, &engine->displays, struct display, in_engine) {
        if (*numbers && !idset_contains(&chosen, display->number))
            continue;
        found = true;
        display->is_disabled = strcmp(verb, "disable") == 0;
        if (strcmp(verb, "delete") == 0)
            display_free(display);
    }
    idset_free(&chosen);
    return found || events_fail(engine, "There is no display number %s.", numbers);
}

bool displays_remove(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    return displays_amend(engine, "delete", words);
}

bool displays_list(struct engine *engine) {
    LIST_EACH (display, &engine->displays, struct display, in_engine) {
        char *ids = ids_text(display->is_for_all ? &engine->members : &display->ids);
        events_note(engine, "[%s] %u: %s%s", ids, display->number, display->words,
                    display->is_disabled ? "; disabled" : "");
        free(ids);
    }
    if (engine->displays.count == 0)
        events_note(engine, "There are no displays.");
    return true;
}
