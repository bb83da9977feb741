/* halter cancel, release and forget */
#include <inttypes.h>

#include "client/cli/command.h"
#include "client/cli/text.h"
#include "common/clock.h"
#include "common/quantity.h"

struct action {
    int64_t (*apply)(halter_job *job, const halter_selection *selection, halter_error *error);
    const char *done;
    const char *needs; /* what a task must be, to be affected */
};

/* Affecting no task is no failure: a script cannot help racing with the job. */
static int act(const struct invocation *invocation, struct action action) {
    struct target target;
    if (!command_open_set(invocation, &target))
        return STATUS_ERROR;
    uint64_t job = halter_job_id(target.job);
    bool closes = action.apply == halter_job_cancel_tasks && halter_job_is_open(target.job) &&
                  !target.selection.ids && !target.selection.states;
    halter_error error;
    int64_t count = action.apply(target.job, &target.selection, &error);
    /* A stopped farm takes no orders, but a job that has ended needs none. */
    if (count == HALTER_UNREACHABLE && halter_job_end_time(target.job) > 0)
        count = 0;
    if (count < 0)
        command_report(&error);
    else if (count == 0 && closes)
        console_say("cancelled job %" PRIu64 ", which was open and had no unfinished task", job);
    else if (count == 0)
        console_say("nothing was %s: none of those tasks is %s", action.done, action.needs);
    else
        console_say("%s %s of job %" PRIu64, action.done, text_count((uint64_t)count, "task").text,
                    job);
    command_close(&target);
    return count < 0 ? STATUS_ERROR : 0;
}

int command_cancel(const struct invocation *invocation) {
    return act(invocation, (struct action){halter_job_cancel_tasks, "cancelled", "unfinished"});
}

int command_release(const struct invocation *invocation) {
    return act(invocation, (struct action){halter_job_release_tasks, "released",
                                           "halted or held without a debugger"});
}

static bool forget_old(const struct invocation *invocation, halter_client *client) {
    int64_t age;
    struct error mistake;
    if (!quantity_parse_duration(invocation->older_than, &age, &mistake))
        return console_fail("--older-than: %s", mistake.message);
    halter_error error;
    int64_t count = halter_forget_older_than(client, age / MILLISECOND, &error);
    if (count < 0)
        return command_report(&error);
    console_say("forgot %s", text_count((uint64_t)count, "job").text);
    return true;
}

static bool forget_one(halter_job *job) {
    halter_error error;
    if (halter_job_forget(job, &error) != HALTER_OK)
        return command_report(&error);
    console_say("forgot job %" PRIu64, halter_job_id(job));
    return true;
}

int command_forget(const struct invocation *invocation) {
    if (!invocation->operands[0] == !invocation->older_than)
        return command_refuse("say what to forget: either a JOB, or --older-than TIME");
    if (invocation->older_than)
        return command_with_client(invocation, forget_old);
    struct target target;
    bool done = command_open_job(invocation, &target) && forget_one(target.job);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}
