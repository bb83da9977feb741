#include "client/cli/run/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/show/frames.h"
#include "client/cli/show/outcome.h"
#include "client/cli/show/postmortem.h"
#include "client/cli/text.h"

enum {
    FAILURES_NAMED = 8,
    FAILURES_EXPLAINED = 3,
    WIDEST_IDS = 60,
};

struct summary {
    struct postmortem postmortem;
    halter_job *job;
    halter_task *first; /* to fail, or NULL */
    unsigned named;
    bool is_partial;
};

static void suggest(const struct summary *summary, const char *purpose, const char *verb,
                    const char *options) {
    char *command = command_suggest(summary->postmortem.invocation, "%s %" PRIu64 "%s", verb,
                                    summary->postmortem.job, options);
    console_detail("%s %s", purpose, command);
    free(command);
}

static void print_company(const struct summary *summary, const halter_group *group) {
    char *ids = text_ids(group->tasks, WIDEST_IDS);
    console_detail("the same in %" PRIu64 " tasks: %" PRIu64 ".%s", group->count,
                   summary->postmortem.job, ids);
    free(ids);
}

static void print_culprit(const halter_diagnosis *diagnosis) {
    const halter_stack *stack = diagnosis_main_stack(diagnosis);
    const halter_frame *culprit = stack ? frames_culprit(stack) : NULL;
    char *place = culprit ? frames_describe(culprit, false) : NULL;
    if (place)
        console_detail("in %s", place);
    free(place);
}

/* `group` is NULL unless the task stands for all of it. Only the first stack is shown at length. */
static void print_task(struct summary *summary, halter_task *task, const halter_group *group) {
    bool succeeded = halter_task_state(task) == HALTER_SUCCEEDED;
    char *outcome = outcome_headline(summary->postmortem.job, task);
    if (succeeded)
        console_say("%s, but:", outcome);
    else
        console_fail("%s", outcome);
    free(outcome);
    if (group && group->count > 1)
        print_company(summary, group);
    if (summary->named++ >= FAILURES_EXPLAINED) {
        summary->is_partial = true;
        print_culprit(group ? group->diagnosis : NULL);
        return;
    }

    struct postmortem postmortem = summary->postmortem;
    postmortem.with_tail &= !succeeded;
    postmortem_print_task(&postmortem, task, group);
    if (group && diagnosis_main_stack(group->diagnosis))
        summary->postmortem.length = DIAGNOSIS_BRIEF;
    if (group && group->count > 1 && group->reason == HALTER_REASON_TIMEOUT)
        suggest(summary, "where they all were:", "stacks", "");
}

/* An exit status says little about whether tasks failed alike, so a few are named one by one. */
static void print_group(struct summary *summary, const halter_group *group, bool has_first) {
    if (summary->named >= FAILURES_NAMED) {
        summary->is_partial = true;
        return;
    }
    bool one_by_one = group->state == HALTER_FAILED && !group->diagnosis &&
                      halter_job_count(summary->job, HALTER_FAILED) <= FAILURES_NAMED;
    if (has_first)
        print_task(summary, summary->first, one_by_one ? NULL : group);
    if (has_first && (!one_by_one || group->count == 1))
        return;
    char example[16];
    snprintf(example, sizeof example, "%u", group->example);
    halter_list_options options = {.selection.ids = one_by_one ? group->tasks : example};
    halter_listing *listing = halter_list_tasks(summary->job, &options, NULL);
    for (halter_task *task; listing && halter_listing_next_task(listing, &task, NULL) == HALTER_OK;)
        if (!has_first || halter_task_id(task) != halter_task_id(summary->first))
            print_task(summary, task, one_by_one ? NULL : group);
    halter_listing_free(listing);
}

/* The first to fail leads, because it decides the exit status and often explains the rest. */
static void print_groups(struct summary *summary) {
    halter_selection ended = {.states = 1U << HALTER_FAILED | 1U << HALTER_SUCCEEDED};
    halter_groups *groups = halter_job_groups(summary->job, &ended, NULL);
    const halter_group *leading = NULL;
    const halter_group *group;
    for (size_t i = 0; groups && summary->first && (group = halter_groups_get(groups, i)); i++)
        if (halter_group_has(group, halter_task_id(summary->first)))
            leading = group;
    if (leading)
        print_group(summary, leading, true);
    else if (summary->first)
        print_task(summary, summary->first, NULL);
    for (size_t i = 0; groups && (group = halter_groups_get(groups, i)); i++)
        if (group != leading)
            print_group(summary, group, false);
    halter_groups_free(groups);
}

void summary_print(const struct invocation *invocation, halter_job *job, bool stderr_shown) {
    uint64_t id = halter_job_id(job);
    uint64_t size = halter_job_size(job);
    bool succeeded = halter_job_state(job) == HALTER_SUCCEEDED;
    struct summary summary = {
        .postmortem = {.invocation = invocation,
                       .job = id,
                       .descriptor = STDERR_FILENO,
                       .length = DIAGNOSIS_USUAL,
                       .with_tail = !stderr_shown},
        .job = job,
        .first = halter_job_first_failure(job),
    };

    print_groups(&summary);
    if (!succeeded && !summary.first &&
        (size == 1 || halter_job_count(job, HALTER_SUCCEEDED) == size))
        console_say("job %" PRIu64 " %s", id,
                    halter_job_state(job) == HALTER_FAILED ? "failed" : "was cancelled");
    if (size > 1 && (!succeeded || console_is_terminal(STDERR_FILENO))) {
        char *counts = outcome_count(job);
        console_say("job %" PRIu64 ": %s in %s", id, counts,
                    text_elapsed(halter_job_submit_time(job), halter_job_end_time(job)).text);
        free(counts);
    }
    bool many = halter_job_count(job, HALTER_FAILED) > FAILURES_EXPLAINED;
    if (many || summary.is_partial)
        suggest(&summary, "every cause:  ", "crashes", "");
    if (many) {
        suggest(&summary, "every failure:", "tasks", " --state failed");
        suggest(&summary, "their stderr: ", "output", " --state failed --stderr");
    }
    if (halter_job_leftovers(job) > 0) {
        console_say("%s left processes behind, and those leftovers were ended",
                    text_count(halter_job_leftovers(job), "task").text);
        suggest(&summary, "more in the log:", "output", " --log");
    }
}
