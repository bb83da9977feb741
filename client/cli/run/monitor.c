#include "client/cli/run/monitor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/show/outcome.h"
#include "client/cli/show/postmortem.h"
#include "client/cli/submit/placement.h"
#include "client/cli/text.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"

/* A quick job shows no bar, and a wait that is over at once needs no explaining. */
#define QUIET_START (400 * MILLISECOND)
#define NOTE_DELAY (600 * MILLISECOND)
#define UPDATE_INTERVAL (100 * MILLISECOND)

enum {
    NARROWEST_BAR = 10,
    WIDEST_BAR = 30,
    NARROWEST_REPORT = 6,
    COUNTS_WIDTH = 57, /* kept free beside the bar, so that it need not change size */
};

struct note {
    char *text;
    int64_t due; /* NEVER once it has been said */
};

static uint64_t count_finished(const halter_job *job) {
    return halter_job_count(job, HALTER_SUCCEEDED) + halter_job_count(job, HALTER_FAILED) +
           halter_job_count(job, HALTER_CANCELLED);
}

void monitor_start(struct monitor *monitor, const struct invocation *invocation, halter_job *job,
                   bool with_bar) {
    *monitor = (struct monitor){
        .invocation = invocation,
        .job = job,
        .with_bar = with_bar,
        .started = clock_now(),
        .finished_at_start = count_finished(job),
        .finished = count_finished(job),
    };
}

void monitor_observe(struct monitor *monitor, const halter_event *event) {
    tally_observe(&monitor->tally, event);
    if (event->kind != HALTER_EVENT_TASK || halter_task_debug_attached(event->task))
        return;
    uint64_t job = halter_job_id(monitor->job);
    if (halter_task_state(event->task) == HALTER_HELD) {
        postmortem_announce_held(monitor->invocation, job, event->task,
                                 !monitor->explained_holding);
        monitor->explained_holding = true;
    } else if (halter_task_debug_address(event->task)) {
        outcome_announce_halted(monitor->invocation, job, event->task, !monitor->explained_halting);
        monitor->explained_halting = true;
    }
}

static void free_notes(struct buffer *notes) {
    for (size_t i = 0; i < BUFFER_COUNT(notes, struct note); i++)
        free(BUFFER_ITEMS(notes, struct note)[i].text);
    buffer_free(notes);
}

static int64_t note_due(const struct monitor *monitor, const char *text, int64_t now) {
    const struct buffer *notes = &monitor->notes;
    for (size_t i = 0; i < BUFFER_COUNT(notes, struct note); i++)
        if (strcmp(BUFFER_ITEMS(notes, struct note)[i].text, text) == 0)
            return BUFFER_ITEMS(notes, struct note)[i].due;
    /* A gang that does not fit may be about to fail, and the summary would then repeat why. */
    const struct job_options *options = &monitor->invocation->job;
    bool is_urgent = (placement_is_choosy(options) && !options->mpi.given) ||
                     halter_job_end_time(monitor->job) > 0;
    return is_urgent ? now : now + NOTE_DELAY;
}

static void update_notes(struct monitor *monitor, int64_t now) {
    struct buffer notes = {0};
    const char *text;
    for (size_t i = 0; (text = halter_job_note(monitor->job, i)); i++) {
        struct note note = {must_format("%s", text), note_due(monitor, text, now)};
        if (note.due <= now) {
            console_say("job %" PRIu64 ": %s", halter_job_id(monitor->job), text);
            note.due = NEVER;
        }
        MUST(buffer_append(&notes, &note, sizeof note));
    }
    free_notes(&monitor->notes);
    monitor->notes = notes;
}

static struct quantity whole_seconds(int64_t duration) {
    return quantity_duration(MAX(duration / SECOND, 1) * SECOND);
}

/* At the pace of the tasks that have finished while this watched. Once that estimate has run out,
 * or before there is one, the time so far says more. */
static void append_time(const struct monitor *monitor, int64_t now, struct buffer *line) {
    uint64_t seen = monitor->finished - monitor->finished_at_start;
    uint64_t remaining = halter_job_size(monitor->job) - monitor->finished;
    double pace = seen ? (double)(monitor->last_finish - monitor->started) / (double)seen : 0;
    double left = pace * (double)remaining - (double)(now - monitor->last_finish);
    if (left > 0)
        MUST(buffer_format(line, ", %s left",
                           whole_seconds((int64_t)MIN(left, 999.0 * DAY) + SECOND).text));
    else
        MUST(buffer_format(line, ", %s so far", whole_seconds(now - monitor->started).text));
}

static void append_bar(const struct monitor *monitor, size_t width, struct buffer *line) {
    if (width < COUNTS_WIDTH + NARROWEST_BAR)
        return;
    size_t cells = MIN(width - COUNTS_WIDTH, WIDEST_BAR);
    double done = (double)monitor->finished + monitor->tally.tasks;
    size_t filled = (size_t)(done * (double)cells / (double)halter_job_size(monitor->job) + 1e-6);
    MUST(buffer_append(line, "[", 1));
    for (size_t i = 0; i < cells; i++)
        MUST(buffer_append(line, i < filled ? "#" : "-", 1));
    MUST(buffer_append(line, "] ", 2));
}

/* It comes last, and takes whatever room is left. */
static void append_report(const struct monitor *monitor, size_t width, struct buffer *line) {
    uint32_t task;
    const char *report = tally_latest(&monitor->tally, &task);
    char lead[32] = ": ";
    if (halter_job_size(monitor->job) > 1)
        snprintf(lead, sizeof lead, "; task %u: ", task);
    if (report && line->size + strlen(lead) + NARROWEST_REPORT <= width) {
        MUST(buffer_format(line, "%s", lead));
        text_append_harmless(line, report, strlen(report), width - line->size);
    } else {
        line->data[MIN(line->size, width)] = '\0';
    }
}

static void append_counts(const struct monitor *monitor, struct buffer *line) {
    static const halter_state shown[] = {HALTER_FAILED, HALTER_HALTED, HALTER_HELD, HALTER_RUNNING};
    uint64_t size = halter_job_size(monitor->job);
    MUST(buffer_format(line, "%" PRIu64 "/%" PRIu64 " done", monitor->finished, size));
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        uint64_t count = halter_job_count(monitor->job, shown[i]);
        if (count > 0)
            MUST(buffer_format(line, ", %" PRIu64 " %s", count, halter_state_name(shown[i])));
    }
}

static void update_bar(const struct monitor *monitor, int64_t now) {
    size_t width = console_progress_width();
    if (width == 0) {
        console_progress(NULL);
        return;
    }
    struct buffer line = {0};
    if (halter_job_size(monitor->job) > 1 || monitor->tally.tasks > 0)
        append_bar(monitor, width, &line);
    if (halter_job_size(monitor->job) > 1)
        append_counts(monitor, &line);
    else
        MUST(buffer_format(&line, "job %" PRIu64 ": %s", halter_job_id(monitor->job),
                           halter_state_name(halter_job_state(monitor->job))));
    append_time(monitor, now, &line);
    append_report(monitor, width, &line);
    console_progress((const char *)line.data);
    buffer_free(&line);
    console_flush();
}

void monitor_update(struct monitor *monitor) {
    int64_t now = clock_now();
    if (now < monitor->next_update)
        return;
    monitor->next_update = now + UPDATE_INTERVAL;
    if (count_finished(monitor->job) != monitor->finished) {
        monitor->finished = count_finished(monitor->job);
        monitor->last_finish = now;
    }
    tally_trim(&monitor->tally, halter_job_count(monitor->job, HALTER_RUNNING));
    update_notes(monitor, now);
    if (monitor->with_bar && now >= monitor->started + QUIET_START)
        update_bar(monitor, now);
}

void monitor_stop(struct monitor *monitor) {
    /* Why the rest of a job was cancelled is known only as it ends. */
    if (halter_job_end_time(monitor->job) > 0 &&
        halter_job_count(monitor->job, HALTER_CANCELLED) > 0)
        update_notes(monitor, NEVER - 1);
    console_progress(NULL);
    tally_trim(&monitor->tally, 0);
    free_notes(&monitor->notes);
}
