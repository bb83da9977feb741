/* A panel is published as {"tasks", "items"}, with a list of entries for each of its questions. */
#include <stdlib.h>
#include <string.h>

#include "client/cli/group/entry.h"
#include "client/cli/listing.h"
#include "client/debugger/ids.h"
#include "client/web/debugger/sitting.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/model/bytes.h"
#include "proto/model/outline.h"

/* Tasks that have just been set running get this long to stop, before the rest are asked. */
#define SETTLING (250 * MILLISECOND)

enum {
    HEAT_CELLS = 65536, /* of all tasks together */
    LEAST_HEAT_CELLS = 64,
};

struct panel {
    const char *name;

    /* Puts question `item` to the engine, and returns its label for the page; or else NULL. */
    const char *(*ask)(struct sitting *sitting, size_t item);
    bool is_for_all;    /* and not only for the focus */
    bool takes_running; /* tasks too */
};

static const char *ask_once(struct sitting *sitting, size_t item, const char *command) {
    if (item > 0)
        return NULL;
    char *ids = ids_text(&sitting->panels.ids);
    char *line = must_format("on %s %s", ids, command);
    engine_execute_aside(sitting->engine, line);
    free(line);
    free(ids);
    return "";
}

static const char *ask_stacks(struct sitting *sitting, size_t item) {
    return ask_once(sitting, item, "backtrace");
}

static const char *ask_frames(struct sitting *sitting, size_t item) {
    return ask_once(sitting, item, "frame");
}

static const char *ask_locals(struct sitting *sitting, size_t item) {
    return ask_once(sitting, item, "info locals");
}

static const char *ask_watch(struct sitting *sitting, size_t item) {
    const char *expression = json_string_value(json_array_get(sitting->panels.watches, item));
    if (expression) {
        char *command = must_format("print %s", expression);
        ask_once(sitting, 0, command);
        free(command);
    }
    return expression;
}

static const char *ask_heat(struct sitting *sitting, size_t item) {
    const struct panels *panels = &sitting->panels;
    if (item > 0 || !panels->array)
        return NULL;
    uint64_t cells = MAX(HEAT_CELLS / idset_count(&panels->ids), LEAST_HEAT_CELLS);
    engine_sketch(sitting->engine, &panels->ids, panels->array, (int32_t)cells);
    return panels->array;
}

static const char *ask_messages(struct sitting *sitting, size_t item) {
    return sitting->panels.wants_messages ? ask_once(sitting, item, "messages") : NULL;
}

/* In the order in which they are asked. */
static const struct panel table[] = {
    {"stacks", ask_stacks, .is_for_all = true},
    {"frames", ask_frames, .is_for_all = false},
    {"locals", ask_locals, .is_for_all = false},
    {"watches", ask_watch, .is_for_all = false},
    {"heat", ask_heat, .is_for_all = false},
    {"messages", ask_messages, .is_for_all = true, .takes_running = true},
};

void panels_invalidate(struct panels *panels) {
    panels->stale = (1U << COUNT_OF(table)) - 1;
}

/* ---- Asking */

static void drop(struct panels *panels) {
    json_decref(panels->items);
    idset_free(&panels->ids);
    panels->items = NULL;
    panels->asked = NULL;
}

static void ask_next_item(struct sitting *sitting) {
    struct panels *panels = &sitting->panels;
    json_t *item = json_pack("{s:[]}", "entries");
    MUST(json_array_append_new(panels->items, item) == 0);
    const char *label = panels->asked->ask(sitting, json_array_size(panels->items) - 1);
    if (label) {
        MUST(json_object_set_new(item, "label", listing_json_text(label)) == 0);
        return;
    }
    json_array_remove(panels->items, json_array_size(panels->items) - 1);
    sitting_set(sitting, panels->asked->name,
                json_pack("{s:o,s:O}", "tasks", entry_ids(&panels->ids), "items", panels->items));
    drop(panels);
}

int64_t panels_ask(struct sitting *sitting) {
    struct panels *panels = &sitting->panels;
    const struct tableau *tableau = &sitting->tableau;
    if (!panels->stale || !sitting->muster.is_open)
        return NEVER;
    if (!idset_is_empty(&tableau->moving) && clock_now() < tableau->last_motion + SETTLING)
        return tableau->last_motion + SETTLING;
    const struct panel *panel = &table[__builtin_ctz(panels->stale)];
    const struct idset *members = engine_members(sitting->engine);
    panels->stale &= panels->stale - 1;
    panels->ids = panel->is_for_all ? ids_among(members, members) : engine_focused(sitting->engine);
    if (!panel->takes_running)
        ids_remove(&panels->ids, &tableau->moving);
    sitting->is_tableau_stale = true;
    if (!idset_is_empty(&panels->ids)) {
        panels->asked = panel;
        panels->items = json_array();
        ask_next_item(sitting);
    }
    return 0;
}

void panels_conclude(struct sitting *sitting) {
    while (sitting->panels.asked && !engine_is_busy(sitting->engine)) {
        ask_next_item(sitting);
        sitting->is_tableau_stale = true;
    }
}

/* ---- Hearing */

/* A program's files become known when a stack first passes through it. */
static void learn_sources(struct sitting *sitting, const halter_stacks *stacks) {
    struct sources *sources = &sitting->sources;
    const halter_branch *branch;
    for (size_t i = 0; (branch = halter_stacks_branch(stacks, i)); i++) {
        const halter_frame *frame = branch->frame;
        uint32_t task = (uint32_t)strtoul(branch->tasks, NULL, 10);
        if (!frame || !frame->file)
            continue;
        sources_admit(sources, frame->file, frame->module, task);
        if (frame->module && frame->kind == HALTER_FRAME_PROGRAM)
            sources_explore(sources, sitting->job, frame->module, task);
    }
    size_t count = BUFFER_COUNT(&sources->paths, char *);
    if (count == sitting->panels.files_shown)
        return;
    json_t *files = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *path = BUFFER_ITEMS(&sources->paths, const char *)[i];
        MUST(outline_is_system_header(bytes_of_text(path)) ||
             json_array_append_new(files, listing_json_text(path)) == 0);
    }
    sitting_set(sitting, "files", files);
    sitting->panels.files_shown = count;
}

/* Every answer is kept, since each is a part of the picture. */
static json_t *pictures(const struct event *event) {
    json_t *answers = json_array();
    for (size_t i = 0; i < event->count; i++) {
        const Group__Saying *saying = event->answers[i]->saying;
        json_t *sketch = saying->kind == GROUP__SAYING__KIND__VALUE
                             ? json_loads(saying->text, JSON_DECODE_INT_AS_REAL, NULL)
                             : NULL;
        MUST(json_array_append_new(
                 answers, json_pack("{s:o,s:o}", "tasks", entry_ids(&event->answers[i]->ids),
                                    sketch ? "sketch" : "error",
                                    sketch ?: listing_json_text(saying->text))) == 0);
    }
    return json_pack("{s:s,s:o}", "kind", "pictures", "pictures", answers);
}

void panels_hear(struct sitting *sitting, const struct event *event) {
    const struct panels *panels = &sitting->panels;
    /* Such as that an agent is slow. A watch's would only repeat advice at every stop. */
    if (event->kind == EVENT_NOTE) {
        if (panels->asked->ask != ask_watch)
            sitting_add(sitting, "log", entry_of(event));
        return;
    }
    if (event->kind == EVENT_STACKS)
        learn_sources(sitting, event->stacks);
    for (size_t i = 0; event->answers && i < event->count; i++)
        if (event->answers[i]->saying->place)
            sources_admit(&sitting->sources, event->answers[i]->saying->place->path, NULL, 0);
    bool is_picture = event->answers && panels->asked->ask == ask_heat;
    json_t *entry = is_picture ? pictures(event) : entry_of(event);
    json_t *item = json_array_get(panels->items, json_array_size(panels->items) - 1);
    MUST(!entry || json_array_append_new(json_object_get(item, "entries"), entry) == 0);
}

void panels_free(struct panels *panels) {
    drop(panels);
    json_decref(panels->watches);
    free(panels->array);
}
