#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/group/entry.h"
#include "client/cli/listing.h"
#include "client/debugger/ids.h"
#include "client/web/debugger/sitting.h"
#include "common/clock.h"
#include "common/memory.h"

/* What is forgotten leaves empty answers behind, so the rest are moved. */
static void forget(struct answers *answers, const struct idset *ids) {
    struct answers kept = {0};
    for (size_t i = 0; i < answers_count(answers); i++) {
        struct answer *answer = answers_items(answers)[i];
        ids_remove(&answer->ids, ids);
        if (!idset_is_empty(&answer->ids))
            answers_add(&kept, answer->saying, &answer->ids);
    }
    answers_free(answers);
    *answers = kept;
}

/* Tasks at one place are shown as one, whatever each has returned or seen change. */
static void remember(struct answers *answers, Group__Saying saying, const struct idset *ids) {
    size_t kept = saying.kind == GROUP__SAYING__KIND__STOPPED ? 0
                  : saying.kind == GROUP__SAYING__KIND__HIT   ? strcspn(saying.text, ":,\n")
                                                              : strlen(saying.text);
    char *text = must_format("%.*s", (int)kept, saying.text);
    saying.text = text;
    saying.subject = NULL;
    answers_add(answers, &saying, ids);
    free(text);
}

/* News comes in the order of its kinds, so a task with several stops is known by its gravest. */
void tableau_hear(struct tableau *tableau, const struct event *news) {
    if (news->answers[0]->saying->kind == GROUP__SAYING__KIND__TRACED)
        return;
    struct idset all = {0};
    for (size_t i = 0; i < news->count; i++)
        ids_add(&all, &news->answers[i]->ids);
    forget(&tableau->latest, &all);
    ids_remove(&tableau->moving, &all);
    tableau->last_motion = clock_now();
    for (size_t i = 0; i < news->count; i++) {
        struct idset own = ids_among(&news->answers[i]->ids, &all);
        remember(&tableau->latest, *news->answers[i]->saying, &own);
        ids_remove(&all, &own);
        idset_free(&own);
    }
    idset_free(&all);
}

void tableau_follow(struct tableau *tableau, const struct engine *engine) {
    uint64_t before = idset_count(&tableau->moving);
    /* A free engine knows best who is running. */
    if (!engine_is_busy(engine))
        idset_free(&tableau->moving);
    ids_add(&tableau->moving, engine_running(engine));
    if (idset_count(&tableau->moving) > before)
        tableau->last_motion = clock_now();
}

/* ---- The parts */

static json_t *draw_job(struct sitting *sitting) {
    const halter_job *job = sitting->job;
    json_t *notes = json_array();
    for (size_t i = 0; halter_job_note(job, i); i++)
        MUST(json_array_append_new(notes, listing_json_text(halter_job_note(job, i))) == 0);
    char *command = command_suggest(server_invocation(sitting->brief->server), "debug %" PRIu64,
                                    halter_job_id(job));
    const struct field fields[] = {
        {"state", json_string(halter_state_name(halter_job_state(job)))},
        {"waiting", json_integer((json_int_t)halter_job_count(job, HALTER_WAITING))},
        {"notes", notes},
        {"command", listing_json_text(command)},
        {"is_gathered", json_boolean(sitting->muster.is_open)},
        {0},
    };
    free(command);
    return listing_json_object(fields);
}

static json_t *draw_stops(struct sitting *sitting) {
    const struct tableau *tableau = &sitting->tableau;
    json_t *stops = json_array();
    for (size_t i = 0; i < answers_count(&tableau->latest); i++) {
        struct answer still = *answers_items(&tableau->latest)[i];
        const Group__Place *place = still.saying->place;
        still.ids = ids_among(&still.ids, &still.ids);
        ids_remove(&still.ids, &tableau->moving);
        if (!idset_is_empty(&still.ids)) {
            json_t *stop = entry_answer(&still);
            MUST(json_object_set_new(stop, "kind", json_string(entry_kind(&still))) == 0 &&
                 json_array_append_new(stops, stop) == 0);
            sources_admit(&sitting->sources, place ? place->path : NULL, NULL,
                          ids_first(&still.ids));
        }
        idset_free(&still.ids);
    }
    return stops;
}

static json_t *draw_tasks(struct sitting *sitting) {
    const struct muster *muster = &sitting->muster;
    struct idset focus = engine_focused(sitting->engine);
    struct idset outside = ids_among(
        &muster->started, idset_is_empty(&muster->selected) ? &muster->started : &muster->selected);
    ids_remove(&outside, engine_members(sitting->engine));
    ids_remove(&outside, &sitting->tableau.moving);
    const struct field fields[] = {
        {"members", entry_ids(engine_members(sitting->engine))},
        {"running", entry_ids(&sitting->tableau.moving)},
        {"outside", entry_ids(&outside)},
        {"focus", entry_ids(&focus)},
        {"focus_name", listing_json_text(engine_focus(sitting->engine))},
        {"stops", draw_stops(sitting)},
        {0},
    };
    idset_free(&outside);
    idset_free(&focus);
    return listing_json_object(fields);
}

static json_t *draw_points(struct sitting *sitting) {
    json_t *points = json_array();
    struct point_view point;
    for (size_t i = 0; engine_point(sitting->engine, i, &point); i++) {
        const struct field fields[] = {
            {"number", json_integer(point.number)},
            {"title", listing_json_text(point.title)},
            {"words", listing_json_text(point.words)},
            {"condition", listing_json_text(point.condition)},
            {"path", listing_json_text(point.path)},
            {"line", listing_json_integer(point.path != NULL, point.line)},
            {"is_trace", json_boolean(point.is_trace)},
            {"tasks", entry_ids(point.ids)},
            {"disabled", entry_ids(point.disabled)},
            {"hits", json_integer((json_int_t)point.hits)},
            {0},
        };
        MUST(json_array_append_new(points, listing_json_object(fields)) == 0);
        sources_admit(&sitting->sources, point.path, NULL, ids_first(point.ids));
    }
    return points;
}

static json_t *draw_watches(struct sitting *sitting) {
    return json_deep_copy(sitting->panels.watches) ?: json_array();
}

static json_t *draw_array(struct sitting *sitting) {
    return listing_json_text(sitting->panels.array);
}

static json_t *draw_activity(struct sitting *sitting) {
    const struct panels *panels = &sitting->panels;
    bool is_busy = sitting->wish || sitting->wishes.count > 0 || panels->asked || panels->stale;
    return json_string(is_busy ? "busy" : engine_wants_more(sitting->engine) ? "block" : "idle");
}

static const struct part {
    const char *name;
    json_t *(*draw)(struct sitting *sitting);
} parts[] = {
    {"job", draw_job},         {"tasks", draw_tasks}, {"points", draw_points},
    {"watched", draw_watches}, {"array", draw_array}, {"activity", draw_activity},
};

void tableau_draw(struct sitting *sitting) {
    json_t *shown = sitting->tableau.shown = sitting->tableau.shown ?: json_object();
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        json_t *value = part->draw(sitting);
        if (!json_equal(value, json_object_get(shown, part->name)))
            sitting_set(sitting, part->name, json_deep_copy(value));
        MUST(json_object_set_new(shown, part->name, value) == 0);
    }
}

void tableau_free(struct tableau *tableau) {
    answers_free(&tableau->latest);
    idset_free(&tableau->moving);
    json_decref(tableau->shown);
}
