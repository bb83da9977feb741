/* halter crashes and halter explain */
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/listing.h"
#include "client/cli/show/json.h"
#include "client/cli/show/outcome.h"
#include "client/cli/show/postmortem.h"
#include "client/cli/text.h"
#include "common/memory.h"

enum {
    GROUPS_AT_LENGTH = 5,
    WIDEST_IDS = 400,
};

static void print_totals(const halter_job *job, const halter_groups *groups) {
    uint64_t failures = 0;
    uint64_t causes = 0;
    uint64_t others = 0;
    const halter_group *group;
    for (size_t i = 0; (group = halter_groups_get(groups, i)); i++) {
        causes += group->state == HALTER_FAILED;
        *(group->state == HALTER_FAILED ? &failures : &others) += group->count;
    }
    if (failures > 0)
        console_print("%s, %s", text_count(failures, "failure").text,
                      text_count(causes, "cause").text);
    else
        console_print("no failures");
    if (others > 0)
        console_print("; something is amiss in %s that did not fail",
                      text_count(others, "task").text);
    console_print("%s\n", halter_job_end_time(job) > 0 ? "" : " (the job has not ended)");
}

static bool print_group(struct postmortem postmortem, halter_job *job, const halter_group *group) {
    halter_error error;
    halter_task *task = halter_job_task(job, group->example, &error);
    if (!task)
        return command_report(&error);
    char *ids = text_ids(group->tasks, WIDEST_IDS);
    char *headline = outcome_headline(postmortem.job, task);
    console_print("\n");
    console_line(STDOUT_FILENO, COLOUR_BOLD, "[%s] %s%s", ids,
                 text_count(group->count, "task").text, group->count > 1 ? ", such as:" : ":");
    console_line(STDOUT_FILENO, COLOUR_NONE, "  %s", headline);
    if (group->held && group->count > 1)
        console_line(STDOUT_FILENO, COLOUR_NONE, "  held: [%s]", group->held);
    postmortem.with_tail = group->state == HALTER_FAILED;
    postmortem_print(&postmortem, task, group->diagnosis, group);
    free(headline);
    free(ids);
    halter_task_free(task);
    return !console_has_failed();
}

static bool list_groups(const struct invocation *invocation, struct target *target) {
    uint64_t job = halter_job_id(target->job);
    halter_error error;
    if (!target->selection.states)
        target->selection.states = 1U << HALTER_FAILED | 1U << HALTER_HELD | 1U << HALTER_SUCCEEDED;
    halter_groups *groups = halter_job_groups(target->job, &target->selection, &error);
    if (!groups)
        return command_report(&error);

    struct listing listing = {.json = invocation->json};
    struct postmortem postmortem = {
        .invocation = invocation, .job = job, .descriptor = STDOUT_FILENO, .always_advises = true};
    if (!listing.json)
        print_totals(target->job, groups);
    bool done = true;
    const halter_group *group;
    for (size_t i = 0; done && (group = halter_groups_get(groups, i)); i++) {
        postmortem.length = i < GROUPS_AT_LENGTH ? DIAGNOSIS_USUAL : DIAGNOSIS_BRIEF;
        if (listing.json)
            listing_object(&listing, json_of_group(invocation, job, group));
        else
            done = print_group(postmortem, target->job, group);
    }
    if (listing.json)
        listing_end(&listing, true);
    halter_groups_free(groups);
    return done;
}

int command_crashes(const struct invocation *invocation) {
    struct target target;
    bool done = command_open_set(invocation, &target) && list_groups(invocation, &target);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}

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
