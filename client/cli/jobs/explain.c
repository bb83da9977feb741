/* halter explain */
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/listing.h"
#include "client/cli/show/outcome.h"
#include "client/cli/show/postmortem.h"

static bool explain(const struct invocation *invocation, uint64_t job, halter_task *task,
                    struct listing *listing) {
    halter_error error;
    halter_diagnosis *diagnosis = halter_task_diagnose(task, &error);
    if (!diagnosis && error.code != HALTER_NOT_FOUND)
        return command_report(&error);
    if (listing->json) {
        const struct field fields[] = {
            {"job", json_integer((json_int_t)job)},
            {"id", json_integer(halter_task_id(task))},
            {"attempt", json_integer(halter_task_attempts(task))},
            {"state", json_string(halter_state_name(halter_task_state(task)))},
            {"diagnosis", diagnosis_json(diagnosis)},
            {0},
        };
        listing_object(listing, listing_json_object(fields));
    } else {
        char *headline = outcome_headline(job, task);
        console_line(STDOUT_FILENO, COLOUR_BOLD, "%s", headline);
        free(headline);
        struct postmortem postmortem = {.invocation = invocation,
                                        .job = job,
                                        .descriptor = STDOUT_FILENO,
                                        .length = DIAGNOSIS_WHOLE,
                                        .with_tail = halter_task_state(task) != HALTER_SUCCEEDED,
                                        .always_advises = true};
        postmortem_print(&postmortem, task, diagnosis, NULL);
    }
    halter_diagnosis_free(diagnosis);
    return !console_has_failed();
}

static bool explain_all(const struct invocation *invocation, const struct target *target) {
    halter_error error;
    halter_list_options options = {
        .selection = target->selection, .attempt = invocation->attempt.value, .with_output = true};
    halter_listing *tasks = halter_list_tasks(target->job, &options, &error);
    if (!tasks)
        return command_report(&error);
    struct listing listing = {.json = invocation->json};
    uint64_t count = 0;
    halter_task *task;
    int code;
    while ((code = halter_listing_next_task(tasks, &task, &error)) == HALTER_OK &&
           explain(invocation, halter_job_id(target->job), task, &listing))
        count++;
    if (listing.json)
        listing_end(&listing, code == HALTER_END);
    else if (code == HALTER_END && count == 0 && options.attempt)
        console_say("no task of %s has had attempt %u", command_name_target(target).text,
                    options.attempt);
    else if (code == HALTER_END && count == 0)
        command_say_empty(target);
    halter_listing_free(tasks);
    return code < 0 ? command_report(&error) : code == HALTER_END;
}

int command_explain(const struct invocation *invocation) {
    struct target target;
    bool done = command_open_set(invocation, &target) && explain_all(invocation, &target);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}
