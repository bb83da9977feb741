/* halter run: submits a job, shows its output through a view, and takes the job with it if it has
 * to leave early. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "client/cli/interrupt.h"
#include "client/cli/jobs/fetch.h"
#include "client/cli/run/monitor.h"
#include "client/cli/run/summary.h"
#include "client/cli/run/view.h"
#include "client/cli/show/outcome.h"
#include "client/cli/submit/submit.h"

enum {
    CANCEL_WAIT_SECONDS = 3,
    EVENTS_PER_TURN = 256, /* a flood of results must not starve the live streams */
};

enum ending {
    ENDING_NONE,
    ENDING_JOB,
    ENDING_INTERRUPT, /* at a point from which showing can go on */
    ENDING_BROKEN,    /* by a failure, or by an interrupt in the middle of some output */
};

struct run {
    const struct invocation *invocation;
    struct target target;
    struct view *view;
    struct monitor monitor;
    bool has_files; /* to fetch */
};

/* Whatever reads the pipe may write to the terminal, and the bar cannot know when. */
static bool stdout_is_piped(void) {
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static struct view *choose_view(const struct invocation *invocation, halter_job *job) {
    if (invocation->live || halter_job_size(job) == 1 ||
        (invocation->job.mpi.given && !invocation->keep_order))
        return view_live(invocation, job);
    return invocation->keep_order ? view_ordered(invocation, job) : view_whole(invocation);
}

static enum ending take_events(struct run *run, bool *busy) {
    for (unsigned i = 0; i < EVENTS_PER_TURN && !interrupt_is_pending(); i++) {
        halter_event event;
        halter_error error;
        int code = halter_job_event(run->target.job, 0, &event, &error);
        if (code == HALTER_TIMEOUT)
            return ENDING_NONE;
        if (code == HALTER_END)
            return !run->view->finish || run->view->finish(run->view) ? ENDING_JOB : ENDING_BROKEN;
        if (code != HALTER_OK) {
            command_report(&error);
            return ENDING_BROKEN;
        }
        monitor_observe(&run->monitor, &event);
        run->has_files |= event.task && halter_task_fetch_size(event.task) > 0;
        if (event.task && !run->view->take(run->view, &event))
            return ENDING_BROKEN;
    }
    *busy = true;
    return ENDING_NONE;
}

static enum ending follow(struct run *run) {
    while (!interrupt_is_pending()) {
        bool busy = false;
        enum ending ending = take_events(run, &busy);
        if (ending != ENDING_NONE)
            return ending;
        if (run->view->pump && !run->view->pump(run->view, &busy))
            return ENDING_BROKEN;
        monitor_update(&run->monitor);
        if (!busy && !interrupt_await(run->target.client))
            return ENDING_BROKEN;
    }
    return ENDING_INTERRUPT;
}

static bool await_end(const struct target *target) {
    int code;
    do
        code = halter_job_wait(target->job, 100, NULL);
    while (code == HALTER_TIMEOUT && !interrupt_is_pending());
    return code == HALTER_OK;
}

/* Waits briefly, so that the tasks' last words are shown and their processes are usually gone by
 * the time that the prompt is back. */
static void cancel(struct run *run, enum ending ending) {
    uint64_t id = halter_job_id(run->target.job);
    bool asked = interrupt_is_pending();
    if (!command_cancel_own(run->invocation, run->target.job))
        return;
    interrupt_postpone(CANCEL_WAIT_SECONDS);
    bool ended =
        (ending == ENDING_INTERRUPT && follow(run) == ENDING_JOB) || await_end(&run->target);
    if (asked)
        console_say("job %" PRIu64 " was cancelled%s", id,
                    ended ? "" : "; its tasks are still being stopped");
}

static int conclude(struct run *run) {
    halter_job *job = run->target.job;
    bool single = halter_job_size(job) == 1;
    bool abandoned = run->view->abandoned > 0;
    int status = outcome_exit_status(job);
    if (abandoned && halter_job_count(job, HALTER_FAILED) == 0)
        status = STATUS_ERROR;
    if (console_flush() && !(abandoned && single))
        summary_print(run->invocation, job, single);
    return status;
}

int command_run(const struct invocation *invocation) {
    if (invocation->live && invocation->keep_order)
        return command_refuse(
            "--live prints lines as they come, so it cannot --keep-order: give only one");
    if (!submit_reads_first(&invocation->job))
        interrupt_catch();
    struct run run = {.invocation = invocation};
    if (!submit_job(invocation, false, &run.target))
        return interrupt_is_pending() ? STATUS_CANCELLED : STATUS_ERROR;
    interrupt_catch();

    run.view = choose_view(invocation, run.target.job);
    monitor_start(&run.monitor, invocation, run.target.job, !stdout_is_piped());
    enum ending ending = follow(&run);
    int status = interrupt_is_pending() ? STATUS_CANCELLED : STATUS_ERROR;
    if (ending != ENDING_JOB)
        cancel(&run, ending);
    monitor_stop(&run.monitor);
    if (ending == ENDING_JOB)
        status = conclude(&run);
    if (run.has_files && !fetch_after_run(invocation, &run.target, ending == ENDING_JOB))
        status = interrupt_is_pending() ? STATUS_CANCELLED : status ?: STATUS_ERROR;

    if (invocation->output_folder && !run.has_files && status == 0)
        console_say("nothing was written to %s: -o is for the files that tasks keep with --fetch",
                    invocation->output_folder);
    run.view->free(run.view);
    command_close(&run.target);
    return status;
}
