/* halter tasks */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/cli/show/json.h"
#include "client/cli/show/outcome.h"
#include "client/cli/text.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"

static const struct column columns[] = {
    {.title = "TASK"},
    {.title = "INPUT", .widest = 60}, /* only if its tasks have more to them than an id */
    {.title = "STATE"},
    {.title = "AGENT", .widest = 32},
    {.title = "ATTEMPTS", .numeric = true},
    {.title = "TIME", .numeric = true},
    {.title = "CPU", .numeric = true},
    {.title = "MEMORY", .numeric = true},
    {.title = "DETAIL"},
    {0},
};

static const char *title_of(const halter_task *task) {
    return halter_task_name(task) ?: halter_task_input(task) ?: halter_task_command(task) ?: halter_task_function(task);
}

/* A job's tasks are usually alike, so the first one decides. */
static void choose_columns(struct column *chosen, const halter_job *job, const halter_task *task) {
    memcpy(chosen, columns, sizeof columns);
    if (halter_job_is_array(job) || !title_of(task))
        memcpy(&chosen[1], &columns[2], sizeof columns - 2 * sizeof *columns);
    else if (halter_task_name(task) || !halter_task_input(task))
        chosen[1].title = halter_task_name(task) ? "NAME" : "COMMAND";
}

static char *describe(const struct invocation *invocation, uint64_t job, const halter_task *task) {
    const char *address = halter_task_debug_address(task);
    const char *message = halter_task_message(task);
    halter_reason reason = halter_task_reason(task);
    if (halter_task_debug_attached(task))
        return must_format("a debugger is attached%s%s", address ? " at " : "",
                           address ? address : "");
    if (address) {
        char *command =
            command_suggest(invocation, "debug %" PRIu64 ".%u", job, halter_task_id(task));
        char *text = must_format("%s (%s)", address, command);
        free(command);
        return text;
    }
    if (halter_task_waits_for(task))
        return must_format("waits for %s", halter_task_waits_for(task));
    char *progress = halter_task_state(task) == HALTER_RUNNING ? outcome_progress(task) : NULL;
    if (progress)
        return progress;
    if (reason == HALTER_REASON_EXIT)
        return must_format("exit %d%s%s", halter_task_exit_code(task), message ? ": " : "",
                           message ? message : "");
    if (reason == HALTER_REASON_SIGNAL)
        return must_format("%s", text_signal(halter_task_signal(task)).text);
    if (reason != HALTER_REASON_NONE)
        return must_format("%s%s%s", halter_reason_name(reason), message ? ": " : "",
                           message ? message : "");
    if (halter_task_leftovers(task) > 0)
        return must_format("%s ended", text_count(halter_task_leftovers(task), "leftover").text);
    return must_format("%s", message ? message : "");
}

static void add_row(struct listing *listing, const struct invocation *invocation, uint64_t job,
                    const halter_task *task) {
    halter_state state = halter_task_state(task);
    double started = halter_task_start_time(task);
    double ended = halter_task_end_time(task);
    bool timed =
        started > 0 && (ended > 0 || (state != HALTER_WAITING && state < HALTER_SUCCEEDED));
    double cpu = halter_task_user_time(task) + halter_task_system_time(task);
    char *detail = describe(invocation, job, task);
    listing_cell(listing, COLOUR_NONE, "%" PRIu64 ".%u", job, halter_task_id(task));
    if (listing->columns[1].title != columns[2].title)
        listing_cell(listing, COLOUR_NONE, "%s%s", title_of(task) ?: "-",
                     title_of(task) && title_of(task) == halter_task_function(task) ? "()" : "");
    listing_cell(listing, outcome_colour(state), "%s", halter_state_name(state));
    listing_cell(listing, COLOUR_NONE, "%s", halter_task_agent(task) ?: "-");
    listing_cell(listing, COLOUR_NONE, "%u", halter_task_attempts(task));
    listing_cell(listing, COLOUR_NONE, "%s", timed ? text_elapsed(started, ended).text : "-");
    listing_cell(listing, COLOUR_NONE, "%s",
                 outcome_is_measured(task) ? quantity_duration((int64_t)(cpu * SECOND)).text : "-");
    listing_cell(listing, COLOUR_NONE, "%s",
                 outcome_is_measured(task) ? quantity_size(halter_task_peak_memory(task)).text
                                           : "-");
    listing_cell(listing, COLOUR_NONE, "%s", detail);
    free(detail);
}

static bool awaits_debugger(const halter_task *task) {
    return halter_task_debug_address(task) && !halter_task_debug_attached(task);
}

static bool list(const struct invocation *invocation, const struct target *target) {
    uint64_t job = halter_job_id(target->job);
    halter_error error;
    halter_list_options options = {.selection = target->selection};
    halter_listing *tasks = halter_list_tasks(target->job, &options, &error);
    if (!tasks)
        return command_report(&error);

    struct column chosen[COUNT_OF(columns)] = {0};
    struct listing listing = {.json = invocation->json, .columns = chosen};
    int64_t first_halted = -1;
    halter_task *task;
    int code;
    while ((code = halter_listing_next_task(tasks, &task, &error)) == HALTER_OK &&
           !console_has_failed()) {
        if (listing.rows == 0)
            choose_columns(chosen, target->job, task);
        if (listing.json)
            listing_object(&listing, json_of_task(job, task));
        else
            add_row(&listing, invocation, job, task);
        if (first_halted < 0 && awaits_debugger(task))
            first_halted = halter_task_id(task);
    }
    listing_end(&listing, code == HALTER_END);
    halter_listing_free(tasks);
    if (code < 0)
        return command_report(&error);

    if (!listing.json && listing.rows == 0)
        command_say_empty(target);
    if (!listing.json && first_halted >= 0 &&
        (task = halter_job_task(target->job, (uint32_t)first_halted, NULL)) &&
        awaits_debugger(task))
        outcome_announce_halted(invocation, job, task, true);
    return true;
}

int command_tasks(const struct invocation *invocation) {
    struct target target;
    bool done = command_open_set(invocation, &target) && list(invocation, &target);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}
