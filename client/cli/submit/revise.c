/* halter retry, add and close: more work for a job that has been submitted. */
#include <inttypes.h>

#include "client/cli/command.h"
#include "client/cli/submit/placement.h"
#include "client/cli/submit/setters.h"
#include "client/cli/submit/workload.h"
#include "client/cli/text.h"
#include "common/memory.h"

/* Having nothing to retry is no failure, so `halter wait $(halter retry 3)` always does its job. */
static bool retry(const struct invocation *invocation, const struct target *target,
                  halter_job *changes) {
    if (!setters_apply(invocation, target->client, changes))
        return false;
    halter_error error;
    int64_t count = halter_job_retry(target->job, &target->selection, changes, &error);
    if (count < 0)
        return command_report(&error);
    uint64_t id = halter_job_id(target->job);
    if (count == 0)
        console_say("nothing was retried: none of those tasks has failed or was cancelled");
    else
        console_say("retrying %s of job %" PRIu64, text_count((uint64_t)count, "task").text, id);
    placement_warn(target->job, &invocation->job);
    return console_print("%" PRIu64 "\n", id);
}

int command_retry(const struct invocation *invocation) {
    struct target target;
    if (!command_open_set(invocation, &target))
        return STATUS_ERROR;
    halter_job *changes = halter_job_new(target.client);
    MUST(changes);
    bool done = retry(invocation, &target, changes);
    halter_job_free(changes);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}

static bool add(const struct invocation *invocation, halter_job *job) {
    uint64_t id = halter_job_id(job);
    uint64_t count;
    halter_error error;
    if (!halter_job_is_open(job))
        return console_fail("job %" PRIu64 " takes no more tasks: only one that was submitted with "
                            "--open does, until it is closed",
                            id);
    if (!workload_add(job, invocation, &count))
        return false;
    if (halter_job_submit(job, &error) != HALTER_OK)
        return command_report(&error);
    /* Asking for any task brings the job's notes up to date. */
    if (count > 0 && placement_is_choosy(&invocation->job) && halter_job_task(job, 0, NULL))
        placement_warn(job, &invocation->job);
    if (count > 0 && console_is_terminal(STDERR_FILENO))
        console_say("added %s to job %" PRIu64, text_count(count, "task").text, id);
    return true;
}

int command_add(const struct invocation *invocation) {
    struct target target;
    bool done = command_open_job(invocation, &target) && add(invocation, target.job);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}

int command_close_job(const struct invocation *invocation) {
    struct target target;
    halter_error error;
    bool done = command_open_job(invocation, &target) &&
                (halter_job_close(target.job, &error) == HALTER_OK || command_report(&error));
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}
