/* Follows each attempt's streams while it runs.
 *
 * Printed bytes cannot be taken back, which matters when an attempt turns out not to count:
 * - With --retries that is expected, so stdout waits for the attempt that does. stderr is for
 *   people, and a message parts one attempt's from the next.
 * - Otherwise the attempt was lost. On a terminal a message is again enough, and if nothing was
 *   printed nothing is amiss. But a file or a pipe would hold part of an output that will never be
 *   completed. So before it first writes to one, the view has the farm fail the task if it is lost.
 *   If the attempt had ended by then, the task is cancelled instead. Either way the run fails. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/run/printer.h"
#include "client/cli/run/view.h"
#include "client/cli/show/outcome.h"
#include "client/cli/transfer.h"
#include "common/index.h"
#include "common/list.h"
#include "common/memory.h"

#define CHANNELS (HALTER_STDERR + 1)

/* A task that has started and not finished, and the attempt of it that is being shown. */
struct feed {
    struct list_node node;
    uint64_t id;
    halter_task *task;
    uint32_t attempt;
    bool dismissed; /* the user has been told that the attempt does not count */
    bool abandoned;
    bool committed; /* the farm has been told not to requeue it */
    struct printer printers[CHANNELS];
    halter_stream *streams[CHANNELS];
};

struct live {
    struct view view;
    const struct invocation *invocation;
    halter_job *job;
    bool retries;
    struct list feeds;
    struct index feeds_by_id;
};

static void close_streams(struct feed *feed) {
    for (halter_channel channel = 0; channel < CHANNELS; channel++) {
        halter_stream_close(feed->streams[channel]);
        feed->streams[channel] = NULL;
    }
}

static void end_attempt(struct feed *feed) {
    close_streams(feed);
    for (halter_channel channel = 0; channel < CHANNELS; channel++)
        printer_free(&feed->printers[channel]);
}

static void remove_feed(struct live *live, struct feed *feed) {
    end_attempt(feed);
    index_remove(&live->feeds_by_id, &feed->id);
    list_leave(&feed->node);
    halter_task_free(feed->task);
    free(feed);
}

static struct feed *find_feed(struct live *live, halter_task *task) {
    struct feed *feed = INDEX_FIND(&live->feeds_by_id, halter_task_id(task), struct feed, id);
    if (!feed) {
        feed = NEW(struct feed);
        *feed = (struct feed){.id = halter_task_id(task), .task = task};
        MUST(index_add(&live->feeds_by_id, &feed->id));
        list_append(&live->feeds, &feed->node);
    }
    return feed;
}

static void begin_attempt(const struct live *live, struct feed *feed) {
    end_attempt(feed);
    if (feed->attempt > 0 && !live->retries && (feed->id == 0 || !live->invocation->job.mpi.given))
        console_say("task %" PRIu64 ".%" PRIu64 " starts over, as attempt %u",
                    halter_job_id(live->job), feed->id, halter_task_attempts(feed->task));
    feed->attempt = halter_task_attempts(feed->task);
    feed->committed = false;
    for (halter_channel channel = 0; channel < CHANNELS; channel++) {
        feed->printers[channel] = (struct printer){
            .task = feed->task,
            .attempt = feed->attempt,
            .channel = channel,
            .label = live->invocation->label,
            .whole_lines = live->invocation->label || halter_job_size(live->job) > 1,
        };
    }
}

static halter_read_options rest_of(const struct feed *feed, halter_channel channel) {
    return (halter_read_options){
        .channel = channel,
        .attempt = feed->attempt,
        .offset = feed->printers[channel].received,
        .follow = true,
    };
}

static bool open_streams(const struct live *live, struct feed *feed) {
    for (halter_channel channel = live->retries ? HALTER_STDERR : 0; channel < CHANNELS;
         channel++) {
        halter_read_options options = rest_of(feed, channel);
        halter_error error;
        if (!feed->streams[channel])
            feed->streams[channel] = halter_task_read(feed->task, &options, &error);
        if (!feed->streams[channel])
            return command_report(&error);
    }
    return true;
}

/* Prints the rest of one stream of an attempt that has ended. */
static bool complete(struct feed *feed, halter_channel channel) {
    struct printer *printer = &feed->printers[channel];
    struct receiver receiver = {printer_take, printer};
    halter_stream_close(feed->streams[channel]);
    feed->streams[channel] = NULL;

    bool current = feed->attempt == halter_task_attempts(feed->task);
    uint64_t size = current ? halter_task_output_size(feed->task, channel) : UINT64_MAX;
    halter_read_options options = rest_of(feed, channel);
    bool done = true;
    if (current && printer->received == 0)
        done = transfer_stored(feed->task, channel, receiver);
    else if (printer->received < size)
        done = transfer(feed->task, &options, UINT64_MAX, receiver);
    return done && printer_finish(printer);
}

/* The first stream of the attempt that has reached something other than a terminal, or NULL. */
static const char *find_spoiled(const struct feed *feed) {
    for (halter_channel channel = 0; channel < CHANNELS; channel++)
        if (feed->printers[channel].printed > 0 &&
            !console_is_terminal(printer_descriptor(channel)))
            return channel == HALTER_STDOUT ? "stdout" : "stderr";
    return NULL;
}

static bool ask_farm(const struct live *live, const struct feed *feed,
                     int64_t (*request)(halter_job *, const halter_selection *, halter_error *)) {
    char id[16];
    snprintf(id, sizeof id, "%u", halter_task_id(feed->task));
    halter_error error;
    while (request(live->job, &(halter_selection){.ids = id}, &error) < 0)
        if (!transfer_should_retry(&error))
            return false;
    return true;
}

static bool abandon(struct live *live, struct feed *feed) {
    feed->abandoned = true;
    live->view.abandoned++;
    return ask_farm(live, feed, halter_job_cancel_tasks);
}

static bool prepare_to_print(const struct live *live, struct feed *feed, halter_channel channel) {
    if (feed->committed || live->retries || console_is_terminal(printer_descriptor(channel)))
        return true;
    feed->committed = true;
    return ask_farm(live, feed, halter_job_forbid_requeue);
}

/* The attempt being shown has ended without deciding its task. */
static bool dismiss_attempt(struct live *live, struct feed *feed) {
    if (live->retries && !complete(feed, HALTER_STDERR))
        return false;
    const char *spoiled = live->retries ? NULL : find_spoiled(feed);
    close_streams(feed);
    feed->dismissed = true;

    uint64_t job = halter_job_id(live->job);
    char *outcome = feed->attempt == halter_task_attempts(feed->task)
                        ? outcome_describe(feed->task)
                        : must_format("did not succeed");
    if (spoiled) {
        console_fail("task %" PRIu64 ".%" PRIu64 " %s", job, feed->id, outcome);
        console_detail("its %s is incomplete, and a rerun would repeat the start: it is cancelled",
                       spoiled);
        console_detail("with --retries, output waits for the attempt that counts");
    } else if (!live->invocation->job.mpi.given || halter_task_reason(feed->task)) {
        console_say("task %" PRIu64 ".%" PRIu64 " %s; attempt %u does not count", job, feed->id,
                    outcome, feed->attempt);
    }
    free(outcome);
    return !spoiled || abandon(live, feed);
}

static bool show(struct live *live, struct feed *feed, halter_event_kind kind) {
    bool another = halter_task_attempts(feed->task) != feed->attempt;
    if (another && feed->attempt > 0 && !feed->dismissed && !dismiss_attempt(live, feed))
        return false;
    if (feed->abandoned || halter_task_attempts(feed->task) == 0)
        return true;
    if (another)
        begin_attempt(live, feed);
    /* A lost attempt can come back with its agent, and then goes on from where it was. */
    feed->dismissed = false;
    if (kind == HALTER_EVENT_TASK || kind == HALTER_EVENT_PROGRESS)
        return open_streams(live, feed);
    if (kind == HALTER_EVENT_ATTEMPT)
        return dismiss_attempt(live, feed);
    return complete(feed, HALTER_STDOUT) && complete(feed, HALTER_STDERR);
}

static bool take(struct view *view, const halter_event *event) {
    struct live *live = CONTAINER_OF(view, struct live, view);
    struct feed *feed = find_feed(live, event->task);
    bool shown = show(live, feed, event->kind);
    if (event->kind == HALTER_EVENT_FINISHED)
        remove_feed(live, feed);
    return shown;
}

/* One chunk at a time, so that a task that floods holds up neither the others nor the events. */
static bool pump_stream(const struct live *live, struct feed *feed, halter_channel channel,
                        bool *busy) {
    char chunk[64 * KIB];
    halter_error error;
    int64_t count = halter_stream_read(feed->streams[channel], chunk, sizeof chunk, 0, &error);
    if (count < 0)
        return count == HALTER_TIMEOUT || command_report(&error);
    *busy = true;
    if (count > 0)
        return prepare_to_print(live, feed, channel) &&
               printer_take(&feed->printers[channel], chunk, (size_t)count);
    halter_stream_close(feed->streams[channel]);
    feed->streams[channel] = NULL;
    return true;
}

static bool pump(struct view *view, bool *busy) {
    struct live *live = CONTAINER_OF(view, struct live, view);
    LIST_EACH (feed, &live->feeds, struct feed, node)
        for (halter_channel channel = 0; channel < CHANNELS; channel++)
            if (feed->streams[channel] && !pump_stream(live, feed, channel, busy))
                return false;
    return true;
}

static void free_view(struct view *view) {
    struct live *live = CONTAINER_OF(view, struct live, view);
    LIST_EACH (feed, &live->feeds, struct feed, node)
        remove_feed(live, feed);
    free(live);
}

struct view *view_live(const struct invocation *invocation, halter_job *job) {
    struct live *live = NEW(struct live);
    *live = (struct live){
        .view = {.take = take, .pump = pump, .free = free_view},
        .invocation = invocation,
        .job = job,
        .retries = invocation->job.retries.value > 0,
    };
    return &live->view;
}
