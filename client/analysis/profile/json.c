#include "client/analysis/profile/metrics.h"
#include "client/analysis/profile/section.h"
#include "common/clock.h"
#include "common/memory.h"

enum {
    STRETCHES = 50
};

static json_t *spread_json(const struct hotspot_time *time) {
    return json_pack("{sf sf sf sI}", "min", time->least, "mean", time->mean, "max", time->most,
                     "max_task", (json_int_t)time->most_task);
}

static json_t *kinds_json(const struct hotspots *hotspots) {
    json_t *kinds = json_object();
    for (int kind = 0; kind < PROFILE_IDLE; kind++) {
        const struct hotspot_time *time = &hotspots->kinds[kind];
        json_object_set_new(kinds, profile_kind_names[kind],
                            json_pack("{sf sf so}", "percent",
                                      hotspots_percent(hotspots, time->sum), "seconds", time->sum,
                                      "per_task", spread_json(time)));
    }
    return kinds;
}

static json_t *hotspot_json(const struct hotspots *hotspots, const struct hotspot *hotspot) {
    const struct profile_function *function = hotspot->function;
    const struct profile_line *line = hotspot->line;
    json_t *item = json_pack(
        "{so so so* so sf sf sf sf sf so}", "function", listing_json_text(function->name), "file",
        listing_json_text(line ? line->file : function->file), "line",
        line ? json_integer(line->line) : NULL, "module", listing_json_text(function->module),
        "self_percent", hotspots_percent(hotspots, hotspot->self.sum), "total_percent",
        hotspots_percent(hotspots, hotspot->total.sum), "self_seconds", hotspot->self.sum,
        "total_seconds", hotspot->total.sum, "idle_seconds", hotspot->total_kinds[PROFILE_IDLE],
        "per_task", spread_json(&hotspot->self));
    MUST(item);
    return item;
}

static json_t *list_json(const struct hotspots *hotspots, const struct buffer *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < BUFFER_COUNT(list, struct hotspot); i++)
        json_array_append_new(array,
                              hotspot_json(hotspots, &BUFFER_ITEMS(list, struct hotspot)[i]));
    return array;
}

static json_t *timeline_json(const struct profile *profile) {
    struct metrics_bin bins[STRETCHES];
    metrics_over_time(profile, (struct profile_scope){profile->start, profile->end}, bins,
                      STRETCHES);
    double length = (double)(profile->end - profile->start) / SECOND / STRETCHES;
    json_t *array = json_array();
    for (int i = 0; i < STRETCHES; i++) {
        json_t *stretch = json_pack("{sf sf sI}", "start", i * length, "seconds", length, "tasks",
                                    (json_int_t)bins[i].tasks);
        for (int metric = 0; metric < METRICS; metric++)
            json_object_set_new(stretch, metric_names[metric],
                                json_pack("{sf sf sf}", "min", bins[i].values[metric].least, "mean",
                                          bins[i].values[metric].mean, "max",
                                          bins[i].values[metric].most));
        json_array_append_new(array, stretch);
    }
    return array;
}

void profile_json(const struct analysis *analysis, json_t *report) {
    const struct profile *profile = analysis->profile;
    if (!profile) {
        json_object_set_new(report, "profile", json_null());
        return;
    }
    struct hotspots hotspots;
    hotspots_find(&hotspots, profile, PROFILE_WHOLE);
    struct metrics_totals totals = metrics_add_up(profile);
    json_object_set_new(
        report, "profile",
        json_pack("{sI sI sf sf sf sI sI sI so so so so}", "tasks", (json_int_t)hotspots.tasks,
                  "samples", (json_int_t)totals.samples, "seconds", hotspots.all.sum,
                  "idle_seconds", hotspots.kinds[PROFILE_IDLE].sum, "cpu_seconds",
                  totals.cpu_seconds, "peak_memory", (json_int_t)totals.peak_memory, "bytes_read",
                  (json_int_t)totals.read, "bytes_written", (json_int_t)totals.written, "kinds",
                  kinds_json(&hotspots), "functions", list_json(&hotspots, &hotspots.functions),
                  "lines", list_json(&hotspots, &hotspots.lines), "timeline",
                  timeline_json(profile)));
    hotspots_free(&hotspots);
}
