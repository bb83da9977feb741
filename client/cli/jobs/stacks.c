/* halter stacks */
#include "client/cli/jobs/stacks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/listing.h"
#include "client/cli/show/tree.h"
#include "client/cli/text.h"
#include "client/pending/pending.h"
#include "common/clock.h"
#include "common/memory.h"

#define DEFAULT_INTERVAL (2 * SECOND)
#define CLEAR_SCREEN "\033[H\033[J"

static bool is_empty(const halter_stacks *stacks) {
    return !halter_stacks_branch(stacks, 0) && !halter_stacks_remark(stacks, 0);
}

static void explain_emptiness(const struct invocation *invocation, const struct target *target) {
    const halter_job *job = target->job;
    console_say("no task of %s is running, or has timed out", command_name_target(target).text);
    if (halter_job_count(job, HALTER_FAILED) == 0)
        return;
    char *command = command_suggest(invocation, "crashes %" PRIu64, halter_job_id(job));
    console_detail("for those that failed: %s", command);
    free(command);
}

/* Null unless the job is traced. Stacks are worth showing even if this fails. */
static json_t *find_messages(const struct target *target) {
    struct idset ids = {0};
    bool is_narrow = target->selection.ids && idset_parse(&ids, target->selection.ids, NULL);
    struct pending *pending = pending_start(target->job);
    while (!pending_pump(pending))
        continue;
    struct error error;
    json_t *messages = pending_take(pending, is_narrow ? &ids : NULL, &error);
    if (!messages)
        console_say("%s", error.message);
    idset_free(&ids);
    return messages ?: json_null();
}

static void print_message(void *has_begun, const char *line, bool is_verdict) {
    if (!*(bool *)has_begun)
        console_print("\n");
    *(bool *)has_begun = true;
    console_line(STDOUT_FILENO, is_verdict ? COLOUR_RED : COLOUR_NONE, "%s", line);
}

static void print_stacks(const struct target *target, const halter_stacks *stacks) {
    tree_print(stacks);
    if (is_empty(stacks) || !console_flush())
        return;
    json_t *messages = find_messages(target);
    pending_each_line(messages, print_message, &(bool){false});
    json_decref(messages);
}

json_t *stacks_json(const struct target *target, const halter_stacks *stacks) {
    json_t *object = tree_json(stacks);
    json_object_set_new(object, "job", json_integer((json_int_t)halter_job_id(target->job)));
    json_object_set_new(object, "messages", is_empty(stacks) ? json_null() : find_messages(target));
    return object;
}

static bool show_once(const struct invocation *invocation, const struct target *target) {
    halter_error error;
    halter_stacks *stacks = halter_job_stacks(target->job, &target->selection, NULL, &error);
    if (!stacks)
        return command_report(&error);
    if (invocation->json)
        listing_print_json(stacks_json(target, stacks));
    else if (is_empty(stacks))
        explain_emptiness(invocation, target);
    else
        print_stacks(target, stacks);
    halter_stacks_free(stacks);
    return true;
}

static void show_round(const struct invocation *invocation, const struct target *target,
                       const halter_stacks *stacks, bool is_first) {
    if (invocation->json) {
        listing_print_json(stacks_json(target, stacks));
        return;
    }
    bool redraws = *console_colour(STDOUT_FILENO, COLOUR_NONE);
    console_print("%s", redraws ? CLEAR_SCREEN : is_first ? "" : "\n");
    console_line(STDOUT_FILENO, COLOUR_BOLD, "%s at %s%s", invocation->operands[0],
                 text_date((double)clock_wall() / SECOND).text,
                 is_empty(stacks) ? ": no task is running" : "");
    print_stacks(target, stacks);
}

/* HALTER_END if none of the tasks will run again. */
static int find_unfinished(const struct target *target, halter_error *error) {
    halter_list_options options = {.selection = {target->selection.ids, STATES_UNFINISHED}};
    halter_listing *listing = halter_list_tasks(target->job, &options, error);
    halter_task *task;
    int code = listing ? halter_listing_next_task(listing, &task, error) : error->code;
    halter_listing_free(listing);
    return code;
}

/* Saved stacks do not move, so they are shown only when there is nothing left to watch. */
static bool watch(const struct invocation *invocation, const struct target *target) {
    halter_selection live = {target->selection.ids, target->selection.states ?: STATES_UNFINISHED};
    int64_t interval = (invocation->interval ?: DEFAULT_INTERVAL) / MILLISECOND;
    halter_stacks *earlier = NULL;
    halter_error error;
    int code = HALTER_OK;
    while (code == HALTER_OK && console_flush()) {
        int waited = earlier ? halter_job_wait(target->job, interval, &error) : HALTER_OK;
        halter_stacks *stacks = waited == HALTER_OK || waited == HALTER_TIMEOUT
                                    ? halter_job_stacks(target->job, &live, earlier, &error)
                                    : NULL;
        if (!stacks)
            code = error.code;
        else if (is_empty(stacks) || halter_job_end_time(target->job) > 0)
            code = find_unfinished(target, &error);
        if (code == HALTER_OK)
            show_round(invocation, target, stacks, !earlier);
        halter_stacks_free(earlier);
        earlier = stacks;
    }
    halter_stacks_free(earlier);
    if (code != HALTER_END)
        return code < 0 && command_report(&error);
    return invocation->json || show_once(invocation, target);
}

int command_stacks(const struct invocation *invocation) {
    if (invocation->interval && !invocation->watch)
        return command_refuse("--interval is the time between the rounds of --watch: give both");
    struct target target;
    bool done = command_open_set(invocation, &target) &&
                (invocation->watch ? watch : show_once)(invocation, &target);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}
