#include "client/cli/group/entry.h"

#include <math.h>
#include <stdlib.h>

#include "client/cli/listing.h"
#include "client/cli/show/tree.h"
#include "client/debugger/ids.h"
#include "client/debugger/wording.h"
#include "common/memory.h"

enum {
    MOST_ANSWERS = 32,
};

static const char *const kinds[] = {
    [GROUP__SAYING__KIND__VALUE] = "value",     [GROUP__SAYING__KIND__ERROR] = "error",
    [GROUP__SAYING__KIND__TRACED] = "trace",    [GROUP__SAYING__KIND__STOPPED] = "stop",
    [GROUP__SAYING__KIND__HIT] = "hit",         [GROUP__SAYING__KIND__CRASHED] = "crash",
    [GROUP__SAYING__KIND__BALKED] = "error",    [GROUP__SAYING__KIND__ENDED] = "end",
    [GROUP__SAYING__KIND__DETACHED] = "detach", [GROUP__SAYING__KIND__DROPPED] = "loss",
};

json_t *entry_ids(const struct idset *ids) {
    char *text = ids_text(ids);
    json_t *string = json_string(text);
    free(text);
    return string;
}

const char *entry_kind(const struct answer *answer) {
    return kinds[answer->saying->kind];
}

json_t *entry_answer(const struct answer *answer) {
    const Group__Saying *saying = answer->saying;
    const Group__Place *place = saying->place;
    const struct field fields[] = {
        {"tasks", entry_ids(&answer->ids)},
        {"count", json_integer((json_int_t)idset_count(&answer->ids))},
        {"text", listing_json_text(saying->text)},
        {"subject", listing_json_text(saying->subject)},
        {"function", listing_json_text(place && *place->function ? place->function : NULL)},
        {"file", listing_json_text(place && *place->file ? place->file : NULL)},
        {"path", listing_json_text(place ? place->path : NULL)},
        {"line", listing_json_integer(place && place->line, place ? place->line : 0)},
        {"turn", listing_json_integer(place && place->turn, place ? place->turn : 0)},
        {"point", listing_json_integer(saying->has_point, saying->point)},
        {"pass", listing_json_integer(saying->has_hit, (json_int_t)saying->hit)},
        {0},
    };
    return listing_json_object(fields);
}

json_t *entry_text(const char *kind, const char *text) {
    return json_pack("{s:s,s:o}", "kind", kind, "text", listing_json_text(text));
}

static json_t *worded(const struct answer *answer) {
    struct buffer words = {0};
    wording_append(&words, answer->saying);
    json_t *object = entry_answer(answer);
    MUST(json_object_set_new(object, "kind", json_string(entry_kind(answer))) == 0 &&
         json_object_set_new(object, "words", listing_json_text((char *)words.data)) == 0);
    buffer_free(&words);
    return object;
}

static json_t *extreme(const struct answer *answer) {
    return json_pack("{s:o,s:o}", "tasks", entry_ids(&answer->ids), "text",
                     listing_json_text(answer->saying->text));
}

static json_t *spread_json(const struct spread *spread) {
    if (!spread)
        return json_null();
    json_t *cells = json_array();
    for (size_t i = 0; i < spread->cell_count; i++) {
        const struct spread_cell *cell = &spread->cells[i];
        MUST(json_array_append_new(
                 cells, json_pack("{s:I,s:o,s:o}", "task", (json_int_t)cell->task, "text",
                                  listing_json_text(cell->answer->saying->text), "number",
                                  listing_json_real(isfinite(cell->number), cell->number))) == 0);
    }
    return json_pack("{s:o,s:o,s:o,s:o}", "least", extreme(spread->least), "greatest",
                     extreme(spread->greatest), "outliers", entry_ids(&spread->outliers), "cells",
                     cells);
}

static bool stands_out(const struct event *event, const struct answer *answer) {
    const struct spread *spread = event->spread;
    return !spread || answer->saying->kind == GROUP__SAYING__KIND__ERROR ||
           answer == spread->least || answer == spread->greatest ||
           idset_contains(&spread->outliers, ids_first(&answer->ids));
}

static json_t *answers_json(const struct event *event) {
    json_t *answers = json_array();
    for (size_t i = 0; i < event->count && json_array_size(answers) < MOST_ANSWERS; i++)
        if (event->count <= MOST_ANSWERS || stands_out(event, event->answers[i]))
            MUST(json_array_append_new(answers, worded(event->answers[i])) == 0);
    return json_pack("{s:s,s:b,s:I,s:o,s:o}", "kind",
                     event->kind == EVENT_NEWS ? "news" : "answers", "is_variable",
                     wording_is_variable(event->answers[0]->saying), "omitted",
                     (json_int_t)(event->count - json_array_size(answers)), "answers", answers,
                     "spread", spread_json(event->spread));
}

json_t *entry_of(const struct event *event) {
    switch (event->kind) {
    case EVENT_NOTE:
        return entry_text("note", event->text);
    case EVENT_ERROR:
        return entry_text("error", event->text);
    case EVENT_ANSWERS:
    case EVENT_NEWS:
        return answers_json(event);
    case EVENT_RUNNING:
        return json_pack("{s:s,s:o}", "kind", "running", "tasks", entry_ids(event->ids));
    case EVENT_STACKS:
        return json_pack("{s:s,s:o}", "kind", "stacks", "tree", tree_json(event->stacks));
    case EVENT_MESSAGES:
        return json_pack("{s:s,s:o}", "kind", "messages", "messages",
                         json_deep_copy(event->messages));
    default:
        return NULL;
    }
}
