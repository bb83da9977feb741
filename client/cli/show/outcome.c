#include "client/cli/show/outcome.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/show/debugger.h"
#include "client/cli/text.h"
#include "common/memory.h"

enum {
    TITLE_WIDTH = 100
};

static char *describe_cause(const halter_task *task) {
    int signal = halter_task_signal(task);
    switch (halter_task_reason(task)) {
    case HALTER_REASON_EXIT:
        if (halter_task_function(task) && halter_task_message(task))
            return must_format("failed: %s", halter_task_message(task));
        return must_format("exited with status %d", halter_task_exit_code(task));
    case HALTER_REASON_SIGNAL:
        return must_format("was killed by %s (%s)", text_signal(signal).text, strsignal(signal));
    case HALTER_REASON_TIMEOUT:
    case HALTER_REASON_OUTPUT_LIMIT:
    case HALTER_REASON_MEMORY_LIMIT:
        return must_format("was stopped"); /* its message names the limit */
    case HALTER_REASON_START:
        return must_format("could not start");
    case HALTER_REASON_LOST:
        return must_format("was lost");
    case HALTER_REASON_DEPENDENCY:
        return must_format("did not run"); /* its message names what it needed */
    case HALTER_REASON_NONE:
        break;
    }
    halter_state state = halter_task_state(task);
    const char *verb = state < HALTER_SUCCEEDED ? "is " : state == HALTER_CANCELLED ? "was " : "";
    return must_format("%s%s", verb, halter_state_name(state));
}

char *outcome_describe(const halter_task *task) {
    const char *agent = halter_task_agent(task);
    const char *message = halter_task_message(task);
    char *cause = describe_cause(task);
    char *text = must_format("%s%s%s%s%s", cause, agent ? " on agent " : "", agent ? agent : "",
                             message ? ": " : "", message ? message : "");
    free(cause);
    return text;
}

const char *outcome_title(const halter_task *task) {
    const char *title = halter_task_name(task) ?: halter_task_input(task);
    char id[16];
    snprintf(id, sizeof id, "%u", halter_task_id(task));
    return title && strcmp(title, id) != 0 ? title : NULL;
}

char *outcome_name(uint64_t job, const halter_task *task) {
    const char *title = outcome_title(task) ?: halter_task_command(task);
    struct buffer text = {0};
    MUST(buffer_format(&text, "task %" PRIu64 ".%u%s", job, halter_task_id(task),
                       title ? " (" : ""));
    if (title) {
        text_append_harmless(&text, title, strlen(title), TITLE_WIDTH);
        MUST(buffer_format(&text, ")"));
    }
    return (char *)text.data;
}

char *outcome_progress(const halter_task *task) {
    const char *activity;
    double percent = halter_task_progress(task, &activity);
    if (percent < 0)
        return must_copy(activity);
    return must_format("%d%%%s%s", (int)percent, activity ? " " : "", activity ?: "");
}

char *outcome_headline(uint64_t job, const halter_task *task) {
    char *outcome = outcome_describe(task);
    char *name = outcome_name(job, task);
    uint32_t attempts = halter_task_attempts(task);
    char *text = must_format("%s%s%s%s %s", name, attempts > 1 ? ", after " : "",
                             attempts > 1 ? text_count(attempts, "attempt").text : "",
                             attempts > 1 ? "," : "", outcome);
    free(name);
    free(outcome);
    return text;
}

char *outcome_count(const halter_job *job) {
    static const halter_state order[HALTER_STATE_COUNT] = {
        HALTER_SUCCEEDED, HALTER_FAILED, HALTER_CANCELLED, HALTER_RUNNING,
        HALTER_HALTED,    HALTER_HELD,   HALTER_WAITING,
    };
    char *text = must_format("%s", "");
    for (size_t i = 0; i < HALTER_STATE_COUNT; i++) {
        uint64_t count = halter_job_count(job, order[i]);
        if (count == 0)
            continue;
        char *longer = must_format("%s%s%" PRIu64 " %s", text, *text ? ", " : "", count,
                                   halter_state_name(order[i]));
        free(text);
        text = longer;
    }
    return text;
}

bool outcome_is_measured(const halter_task *task) {
    return halter_task_peak_memory(task) > 0;
}

enum colour outcome_colour(halter_state state) {
    static const enum colour colours[HALTER_STATE_COUNT] = {
        [HALTER_RUNNING] = COLOUR_CYAN,    [HALTER_HALTED] = COLOUR_YELLOW,
        [HALTER_HELD] = COLOUR_YELLOW,     [HALTER_FAILED] = COLOUR_RED,
        [HALTER_SUCCEEDED] = COLOUR_GREEN,
    };
    return colours[state];
}

void outcome_announce_halted(const struct invocation *invocation, uint64_t job,
                             const halter_task *task, bool in_full) {
    uint32_t id = halter_task_id(task);
    const char *address = halter_task_debug_address(task);
    char *debug = command_suggest(invocation, "debug %" PRIu64 ".%u", job, id);
    char *release = command_suggest(invocation, "release %" PRIu64 ".%u", job, id);
    console_say("task %" PRIu64 ".%u is %s on agent %s at %s%s%s", job, id,
                halter_state_name(halter_task_state(task)), halter_task_agent(task), address,
                in_full ? "" : "; attach: ", in_full ? "" : debug);
    if (in_full) {
        console_detail("attach from anywhere:  %s", debug);
        char *advice = debugger_advice(halter_task_debugger(task), address);
        console_detail("or on that machine:    %s", advice);
        free(advice);
        console_detail("or let it %s:         %s",
                       halter_task_state(task) == HALTER_HELD ? "die" : "run", release);
    }
    free(debug);
    free(release);
}

int outcome_exit_status(halter_job *job) {
    if (halter_job_state(job) == HALTER_SUCCEEDED)
        return 0;
    /* An open job can be cancelled, or fail for want of an earlier one, while all its tasks are
     * well. */
    if (halter_job_count(job, HALTER_FAILED) == 0)
        return halter_job_state(job) == HALTER_FAILED ? EXIT_FAILURE : STATUS_CANCELLED;
    const halter_task *task = halter_job_first_failure(job);
    switch (task ? halter_task_reason(task) : HALTER_REASON_NONE) {
    case HALTER_REASON_EXIT:
    case HALTER_REASON_START:
        return halter_task_exit_code(task) > 0 ? halter_task_exit_code(task) : STATUS_ERROR;
    case HALTER_REASON_SIGNAL:
        return STATUS_SIGNAL + halter_task_signal(task);
    case HALTER_REASON_TIMEOUT:
        return STATUS_TIME_LIMIT;
    case HALTER_REASON_MEMORY_LIMIT:
        return STATUS_SIGNAL + SIGKILL; /* as if the kernel had run out of it */
    case HALTER_REASON_DEPENDENCY:
        return EXIT_FAILURE;
    default:
        return STATUS_ERROR;
    }
}
