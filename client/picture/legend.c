#include "client/picture/legend.h"

#include <stdlib.h>

#include "client/analysis/critical.h"
#include "client/analysis/profile/section.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    LONGEST_NAME = 240,
    MOST_LABELS = 5000,
    MOST_PATH_SITES = 12,
};

static json_t *shorten(const char *name) {
    char *start = name ? must_format("%.*s", LONGEST_NAME, name) : NULL;
    json_t *string = listing_json_text(start);
    free(start);
    return string;
}

json_t *legend_findings(const struct analysis *analysis, const struct analysis *other) {
    struct findings findings = {0};
    report_find(analysis, other, &findings);
    json_t *array = json_array();
    for (size_t i = 0; i < BUFFER_COUNT(&findings.items, struct finding); i++)
        json_array_append_new(
            array, listing_json_text(BUFFER_ITEMS(&findings.items, struct finding)[i].text));
    findings_free(&findings);
    return array;
}

static void append(json_t *legend, const char *name, json_t *value) {
    MUST(json_array_append_new(json_object_get(legend, name), value) == 0);
}

static void describe_timeline(const struct timeline *timeline, json_t *legend) {
    for (size_t i = 0; i < timeline->lane_count; i++) {
        const struct timeline_lane *lane = &timeline->lanes[i];
        const struct timeline_rank *rank = &timeline->ranks[lane->rank];
        append(legend, "rows",
               json_pack("{sI sI sI so sI sI}", "number", (json_int_t)lane->rank, "thread",
                         (json_int_t)lane->thread, "task", (json_int_t)rank->task, "host",
                         shorten(rank->host), "start", (json_int_t)lane->start, "end",
                         (json_int_t)lane->end));
    }
    for (size_t i = 0; i < timeline->site_count; i++) {
        const struct timeline_site *site = &timeline->sites[i];
        append(legend, "sites",
               json_pack("{so so so sI}", "call", shorten(timeline->functions[site->function].name),
                         "caller",
                         site->caller ? shorten(timeline_caller(timeline, (uint32_t)i).text)
                                      : json_null(),
                         "file", listing_json_text(site->file), "line", (json_int_t)site->line));
    }
    for (size_t i = 0; i < timeline->phase_count; i++)
        append(legend, "phases", shorten(timeline->phases[i]));
}

static void describe_critical(const struct critical *critical, json_t *legend) {
    for (size_t i = 0; i < MIN(critical->site_count, MOST_PATH_SITES); i++) {
        const struct critical_site *site = &critical->sites[i];
        append(legend, "pathSites",
               json_pack("{sI sI sI sI}", "site",
                         site->site == TIMELINE_NONE ? -1 : (json_int_t)site->site, "rank",
                         (json_int_t)site->rank, "busy", (json_int_t)site->busy, "mpi",
                         (json_int_t)site->mpi));
    }
}

static json_t *describe_spread(const char *name, const struct distribution *times, int64_t tick) {
    return json_pack("{ss sI sI sI sI sI}", "name", name, "count", (json_int_t)times->count,
                     "least", (json_int_t)times->least * tick, "median",
                     (json_int_t)times->median * tick, "high", (json_int_t)times->high * tick,
                     "most", (json_int_t)times->most * tick);
}

static void describe_schedule(const struct schedule *schedule, int64_t tick, json_t *legend) {
    for (size_t i = 0; i < schedule_slot_count(schedule); i++) {
        const struct schedule_agent *agent =
            &SCHEDULE_AGENTS(schedule)[SCHEDULE_SLOTS(schedule)[i].agent];
        append(legend, "rows",
               json_pack("{sI si so}", "number", (json_int_t)(i - agent->first_slot), "thread", 0,
                         "host", shorten(agent->name)));
    }
    size_t label_count = BUFFER_COUNT(&schedule->labels, struct schedule_label);
    for (size_t i = 0; i < MIN(label_count, MOST_LABELS); i++) {
        const struct schedule_label *label =
            &BUFFER_ITEMS(&schedule->labels, struct schedule_label)[i];
        append(legend, "labels", json_pack("[Io]", (json_int_t)label->task, shorten(label->text)));
    }
    append(legend, "spreads", describe_spread("Run time", &schedule->runs, tick));
    append(legend, "spreads", describe_spread("Wait for a slot", &schedule->waits, tick));
}

static void describe_profile(const struct profile *profile, json_t *legend) {
    for (size_t i = 0; i < BUFFER_COUNT(&profile->functions, void *); i++)
        append(legend, "functions",
               listing_json_text(profile_function_label(BUFFER_ITEMS(&profile->functions,
                                                                     struct profile_function *)[i])
                                     .text));
    for (size_t i = 0; i < BUFFER_COUNT(&profile->lines, void *); i++) {
        const struct profile_line *line = BUFFER_ITEMS(&profile->lines, struct profile_line *)[i];
        append(legend, "lines",
               json_pack("{so sI sI}", "file", listing_json_text(line->file), "line",
                         (json_int_t)line->line, "function", (json_int_t)line->function->number));
    }
}

json_t *legend_new(const struct picture *picture) {
    static const char *const shapes[] = {"grid", "list", "sums"};
    const struct scene *scene = picture_scene(picture);
    const struct analysis *analysis = scene->analysis;
    json_t *offered = json_object();
    for (const struct layer *const *layer = layers; *layer; layer++)
        if (picture_find(picture, (*layer)->name))
            json_object_set_new(offered, (*layer)->name, json_string(shapes[(*layer)->shape]));

    json_t *legend = json_pack(
        "{so sI sb sI sI sI sI sI so so so s[] s[] s[] s[] s[] s[] s[] s[]}", "title",
        listing_json_text(analysis->title), "job", (json_int_t)analysis->job, "running",
        analysis->is_running, "duration", (json_int_t)scene->duration, "tick",
        (json_int_t)scene->tick, "fold", (json_int_t)scene->fold, "rankFold",
        (json_int_t)scene->rank_fold, "ranks",
        (json_int_t)(scene->timeline ? scene->timeline->rank_count : 0), "layers", offered,
        "findings", legend_findings(analysis, NULL), "notes", report_notes(analysis), "rows",
        "sites", "phases", "pathSites", "labels", "spreads", "functions", "lines");
    MUST(legend);
    if (scene->timeline) {
        describe_timeline(scene->timeline, legend);
        describe_critical(analysis->critical, legend);
    }
    if (scene->schedule)
        describe_schedule(scene->schedule, scene->tick, legend);
    if (scene->profile)
        describe_profile(scene->profile, legend);
    return legend;
}
