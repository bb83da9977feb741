/* A schedule as JSON. Times are seconds, and instants count from the job's submission. */
#include "client/analysis/schedule/section.h"
#include "common/clock.h"

enum {
    STRETCHES = 100,
    MOST_LISTED = 1000,
};

static double seconds(int64_t time) {
    return (double)time / SECOND;
}

static json_t *distribution_json(const struct distribution *times) {
    return json_pack("{sI sf sf sf sf sf}", "count", (json_int_t)times->count, "min",
                     seconds(times->least), "median", seconds(times->median), "mean",
                     seconds(times->mean), "p95", seconds(times->high), "max",
                     seconds(times->most));
}

static json_t *stints_json(const struct schedule *schedule, const struct buffer *positions) {
    json_t *array = json_array();
    size_t count = BUFFER_COUNT(positions, uint32_t);
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++) {
        const struct stint *stint = schedule_pick(schedule, positions, i);
        json_array_append_new(
            array,
            json_pack("{sI so sI so si sf sf sf ss}", "task", (json_int_t)stint->task, "label",
                      listing_json_text(schedule_label(schedule, stint->task)), "attempt",
                      (json_int_t)stint->number, "agent",
                      listing_json_text(SCHEDULE_AGENTS(schedule)[stint->agent].name), "slots",
                      stint->slots, "ready", seconds(stint->ready), "start", seconds(stint->start),
                      "seconds", seconds(stint_time(stint)), "outcome", stint_outcome(stint)));
    }
    return array;
}

static json_t *use_json(const struct schedule *schedule) {
    struct load loads[STRETCHES];
    schedule_load(schedule, 0, schedule->span, loads, STRETCHES);
    json_t *array = json_array();
    for (int i = 0; i < STRETCHES; i++)
        json_array_append_new(array, json_pack("{sf sf sf sf}", "start",
                                               seconds(schedule->span) * i / STRETCHES, "busy",
                                               loads[i].busy, "wasted", loads[i].wasted, "queued",
                                               loads[i].waiting));
    return array;
}

static json_t *agents_json(const struct schedule *schedule) {
    json_t *array = json_array();
    for (size_t i = 0; i < schedule_agent_count(schedule); i++) {
        const struct schedule_agent *agent = &SCHEDULE_AGENTS(schedule)[i];
        json_array_append_new(
            array,
            json_pack("{so sI sI sf sf}", "name", listing_json_text(agent->name), "slots",
                      (json_int_t)agent->slot_count, "attempts", (json_int_t)agent->stint_count,
                      "slot_seconds", seconds(agent->busy), "median_run", seconds(agent->median)));
    }
    return array;
}

static json_t *schedule_object(const struct schedule *schedule) {
    json_t *counts = json_object();
    for (Wire__State state = 0; state <= WIRE__STATE__CANCELLED; state++)
        json_object_set_new(counts, state_name(state),
                            json_integer((json_int_t)schedule->counts[state]));
    json_t *slots = json_pack("{sI sf sf so}", "peak", (json_int_t)schedule->peak, "seconds",
                              seconds(schedule->busy), "wasted_seconds", seconds(schedule->wasted),
                              "over_time", use_json(schedule));
    json_t *path = json_pack("{sf sI so}", "seconds", seconds(schedule->path_time), "length",
                             (json_int_t)BUFFER_COUNT(&schedule->path, uint32_t), "steps",
                             stints_json(schedule, &schedule->path));
    return json_pack(
        "{sf so sI sI sI so so so so sI so so}", "seconds", seconds(schedule->span), "counts",
        counts, "attempts", (json_int_t)schedule_stint_count(schedule), "repeated",
        (json_int_t)schedule->repeats, "lost", (json_int_t)schedule->losses, "queue_wait",
        distribution_json(&schedule->waits), "run_time", distribution_json(&schedule->runs),
        "slots", slots, "agents", agents_json(schedule), "straggler_count",
        (json_int_t)BUFFER_COUNT(&schedule->stragglers, uint32_t), "stragglers",
        stints_json(schedule, &schedule->stragglers), "critical_path", path);
}

void schedule_json(const struct analysis *analysis, json_t *report) {
    json_object_set_new(report, "schedule",
                        analysis->schedule ? schedule_object(analysis->schedule) : json_null());
}
