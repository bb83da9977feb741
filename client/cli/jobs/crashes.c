/* halter crashes */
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
