/* The schedule's part of a report: text.c, json.c, findings.c and changes.c. */
#pragma once

#include "client/analysis/schedule.h"
#include "client/analysis/section.h"
#include "common/clock.h"

/* Any job takes about this long to get going. */
#define SCHEDULE_NEGLIGIBLE (200 * MILLISECOND)

void schedule_write(const struct analysis *analysis, struct page *page);
void schedule_write_changes(const struct analysis *analysis, const struct analysis *other,
                            struct page *page);
void schedule_json(const struct analysis *analysis, json_t *report);
void schedule_tell(const struct analysis *analysis, struct findings *findings);
void schedule_tell_changes(const struct analysis *analysis, const struct analysis *other,
                           struct findings *findings);

static inline struct figure schedule_time(int64_t microseconds) {
    return figure_time(MIN(microseconds, INT64_MAX / 1000) * 1000);
}

/* "3.7", or "3.7 (mesh)". To be used within one expression. */
struct task_title {
    char text[160];
};

struct task_title schedule_title(const struct schedule *schedule, uint32_t task);

/* "succeeded", "running", "lost", "timeout"... */
const char *stint_outcome(const struct stint *stint);

/* From the first start to the last end. */
static inline int64_t schedule_active(const struct schedule *schedule) {
    return schedule->last_end - schedule->first_start;
}

/* The slot time that its peak would have given over that. */
static inline double schedule_room(const struct schedule *schedule) {
    return (double)schedule->peak * (double)schedule_active(schedule);
}
