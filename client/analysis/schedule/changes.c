/* What changed between two schedules. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/analysis/schedule/section.h"
#include "client/cli/text.h"

enum {
    USUAL_ROWS = 10
};

/* ---- Findings */

static void tell_of_change(struct findings *findings, const char *kind, double stake,
                           const char *subject, int64_t now, int64_t before) {
    double change = fabs((double)now - (double)before) / (double)MAX(MAX(now, before), 1);
    if (change > 2 * FINDING_SLIGHT)
        findings_add(findings, kind, stake * change, "%s %s, against %s before (%s).", subject,
                     schedule_time(now).text, schedule_time(before).text,
                     figure_change((double)now, (double)before).text);
}

void schedule_tell_changes(const struct analysis *analysis, const struct analysis *other,
                           struct findings *findings) {
    const struct schedule *now = analysis->schedule;
    const struct schedule *before = other->schedule;
    if (!now || !before)
        return;
    double longer = (double)MAX(MAX(now->span, before->span), 1);
    if (MAX(now->first_start, before->first_start) > SCHEDULE_NEGLIGIBLE)
        tell_of_change(findings, "queue-wait",
                       (double)MAX(now->first_start, before->first_start) / longer,
                       "Nothing started for", now->first_start, before->first_start);
    if (now->peak != before->peak)
        findings_add(findings, "slots",
                     1 - (double)MIN(now->peak, before->peak) / MAX(now->peak, before->peak),
                     "The job had %s at most, against %" PRIu32 " before.",
                     text_count(now->peak, "slot").text, before->peak);
    if (analysis->timeline && other->timeline)
        return; /* the traces tell better how long it took */
    tell_of_change(findings, "job-time", 1, "The job took", now->span, before->span);
    if (now->runs.count > 1 && before->runs.count > 1 && !now->is_gang)
        tell_of_change(findings, "task-time", 0.9, "The median task ran for", now->runs.median,
                       before->runs.median);
}

/* ---- Tables */

static void write_change(struct page *page, const char *name, int64_t before, int64_t now,
                         bool is_time) {
    if (before == 0 && now == 0)
        return;
    page_cell(page, "%s", name);
    page_cell(page, "%s", (is_time ? schedule_time(before) : figure_count((uint64_t)before)).text);
    page_cell(page, "%s", (is_time ? schedule_time(now) : figure_count((uint64_t)now)).text);
    page_cell(page, "%s", figure_change((double)now, (double)before).text);
}

static const struct page_column change_columns[] = {
    {"", false, 0}, {"BEFORE", true, 0}, {"NOW", true, 0}, {"CHANGE", true, 0}, {0}};

struct task_change {
    uint32_t task;
    int64_t before;
    int64_t now;
};

static int64_t size_of(const struct task_change *change) {
    return MAX(change->now, change->before) - MIN(change->now, change->before);
}

/* The task's success there, if it has one and stands for the same thing. */
static const struct stint *find_twin(const struct schedule *schedule, uint32_t task,
                                     const struct schedule *other) {
    const struct stint *twin = schedule_last_stint(other, task);
    if (!twin || twin->state != WIRE__STATE__SUCCEEDED)
        return NULL;
    const char *label = schedule_label(schedule, task);
    const char *other_label = schedule_label(other, task);
    return label && other_label && strcmp(label, other_label) != 0 ? NULL : twin;
}

/* Those that changed by more than a quarter, and by a hundredth of the job. */
static void write_task_changes(const struct schedule *now, const struct schedule *before,
                               struct page *page) {
    struct task_change top[USUAL_ROWS + 1];
    size_t count = 0;
    for (size_t i = 0; i < schedule_stint_count(now); i++) {
        const struct stint *stint = &SCHEDULE_STINTS(now)[i];
        const struct stint *twin =
            stint->state == WIRE__STATE__SUCCEEDED ? find_twin(now, stint->task, before) : NULL;
        if (!twin)
            continue;
        struct task_change change = {stint->task, stint_time(twin), stint_time(stint)};
        if (size_of(&change) <= MAX(change.before / 4, now->span / 100))
            continue;
        size_t place = MIN(count, USUAL_ROWS);
        for (; place > 0 && size_of(&top[place - 1]) < size_of(&change); place--)
            top[place] = top[place - 1];
        top[place] = change;
        count++;
    }
    if (count == 0)
        return;
    page_heading(page, "Tasks that changed most");
    page_table(page, change_columns);
    for (size_t i = 0; i < MIN(count, USUAL_ROWS); i++)
        write_change(page, schedule_title(now, top[i].task).text, top[i].before, top[i].now, true);
    page_end_table(page, count - MIN(count, USUAL_ROWS));
}

void schedule_write_changes(const struct analysis *analysis, const struct analysis *other,
                            struct page *page) {
    const struct schedule *now = analysis->schedule;
    const struct schedule *before = other->schedule;
    if (!now || !before)
        return;
    page_heading(page, "Schedule");
    page_table(page, change_columns);
    write_change(page, "from submission", before->span, now->span, true);
    write_change(page, "before the first start", before->first_start, now->first_start, true);
    write_change(page, "attempts", (int64_t)schedule_stint_count(before),
                 (int64_t)schedule_stint_count(now), false);
    write_change(page, "most slots at once", before->peak, now->peak, false);
    write_change(page, "slot time", before->busy, now->busy, true);
    write_change(page, "wasted slot time", before->wasted, now->wasted, true);
    write_change(page, "median queue wait", before->waits.median, now->waits.median, true);
    write_change(page, "median run", before->runs.median, now->runs.median, true);
    write_change(page, "longest run", before->runs.most, now->runs.most, true);
    write_change(page, "critical path", before->path_time, now->path_time, true);
    page_end_table(page, 0);
    if (schedule_stint_count(now) > 1 && !now->is_gang)
        write_task_changes(now, before, page);
}
