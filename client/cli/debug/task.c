/* Follows the task that is being debugged, from before it halts until its debugger has gone. */
#include <assert.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/debug/debug.h"
#include "client/cli/interrupt.h"
#include "client/cli/show/diagnosis.h"
#include "client/cli/show/outcome.h"
#include "client/cli/transfer.h"
#include "common/clock.h"

#define NAP (200 * MILLISECOND)

/* For the farm to hear what gdb already knows: that the task has exited, or has no debugger. */
#define CATCHING_UP SECOND

#define AGENT_CHECK SECOND

#define CANCELLING (3 * SECOND)

void debuggee_choose(struct debuggee *debuggee, uint32_t id) {
    debuggee->id = id;
    snprintf(debuggee->name, sizeof debuggee->name, "%" PRIu64 ".%u",
             halter_job_id(debuggee->target.job), id);
    if (!debuggee->asked_for[0])
        memcpy(debuggee->asked_for, debuggee->name, sizeof debuggee->name);
}

void debuggee_adopt(struct debuggee *debuggee) {
    debuggee->is_own = true;
    if (debuggee->invocation->debug.stdio)
        halter_job_skip_results(debuggee->target.job);
    else
        debuggee->view = view_live(debuggee->invocation, debuggee->target.job);
}

halter_task *debuggee_ask(struct debuggee *debuggee) {
    halter_error error;
    halter_task *task;
    debuggee->changed = false;
    do
        task = halter_job_task(debuggee->target.job, debuggee->id, &error);
    while (!task && transfer_should_retry(&error));
    return debuggee->task = task;
}

static bool take_event(struct debuggee *debuggee, const halter_event *event) {
    debuggee->changed = true;
    if (event->task == debuggee->task)
        debuggee->task = NULL;
    if (event->task && debuggee->view)
        return debuggee->view->take(debuggee->view, event);
    halter_task_free(event->task);
    return true;
}

bool debuggee_hear(struct debuggee *debuggee) {
    while (!debuggee->job_ended && !interrupt_is_pending()) {
        halter_event event;
        halter_error error;
        int code = halter_job_event(debuggee->target.job, 0, &event, &error);
        if (code == HALTER_TIMEOUT)
            break;
        if (code == HALTER_END)
            debuggee->job_ended = debuggee->changed = true;
        else if (code != HALTER_OK)
            return command_report(&error);
        else if (!take_event(debuggee, &event))
            return false;
    }
    return !interrupt_is_pending() &&
           (!debuggee->view || debuggee->view->pump(debuggee->view, &debuggee->busy)) &&
           console_flush();
}

void debuggee_await(struct debuggee *debuggee, struct pollfd *watched, size_t count) {
    assert(count <= DEBUG_MAX_WATCHED);
    struct pollfd all[DEBUG_MAX_WATCHED + 1] = {0};
    for (size_t i = 0; i < count; i++)
        all[i] = (struct pollfd){.fd = watched[i].fd, .events = watched[i].events};
    all[count] = (struct pollfd){.fd = halter_client_fd(debuggee->target.client), .events = POLLIN};
    /* SIGCHLD is blocked except in here, so that gdb's exit is never slept through. */
    sigset_t none;
    sigemptyset(&none);
    ppoll(all, count + 1, &(struct timespec){.tv_nsec = debuggee->busy ? 0 : NAP * 1000}, &none);
    for (size_t i = 0; i < count; i++)
        watched[i].revents = all[i].revents;
    debuggee->busy = false;
}

/* ---- Before */

/* A task counts as running from when it is sent to an agent, which is before it has a process. */
static bool is_under_way(const halter_task *task) {
    return halter_task_state(task) == HALTER_RUNNING && halter_task_pid(task) != 0;
}

/* This command's own task will stop by itself: at once, or under valgrind at its first error. */
static bool is_awaited(const struct debuggee *debuggee) {
    halter_state state = halter_task_state(debuggee->task);
    return state == HALTER_WAITING ||
           (state == HALTER_RUNNING && (debuggee->is_own || !is_under_way(debuggee->task)));
}

bool debuggee_await_start(struct debuggee *debuggee) {
    struct monitor monitor;
    monitor_start(&monitor, debuggee->invocation, debuggee->target.job, false);
    /* A job that was submitted just now is expected to take a moment. */
    int64_t tell_time = clock_now() + (debuggee->is_own ? SECOND : 0);
    int64_t check_time = clock_now() + AGENT_CHECK;
    bool heard = true;
    for (bool waits = is_awaited(debuggee); waits;) {
        if (clock_now() >= tell_time) {
            console_say("waiting for task %s to %s", debuggee->name,
                        is_under_way(debuggee->task) ? "meet an error" : "start");
            tell_time = NEVER;
        }
        monitor_update(&monitor);
        debuggee_await(debuggee, NULL, 0);
        heard = debuggee_hear(debuggee) && (!debuggee->changed || debuggee_ask(debuggee));
        waits = heard && is_awaited(debuggee);
        if (waits && debuggee->bound_to && !is_under_way(debuggee->task) &&
            clock_now() >= check_time) {
            waits = debuggee_has_agent(debuggee);
            check_time = clock_now() + AGENT_CHECK;
        }
    }
    monitor_stop(&monitor);
    return heard;
}

void debuggee_show_diagnosis(const struct debuggee *debuggee) {
    halter_diagnosis *diagnosis = halter_task_diagnose(debuggee->task, NULL);
    if (diagnosis)
        diagnosis_print(diagnosis, STDERR_FILENO, DIAGNOSIS_USUAL);
    halter_diagnosis_free(diagnosis);
}

/* ---- After */

bool debuggee_cancel(struct debuggee *debuggee) {
    if (!debuggee->cancelled)
        debuggee->cancelled = command_cancel_own(debuggee->invocation, debuggee->target.job);
    return debuggee->cancelled;
}

static bool has_ended(struct debuggee *debuggee) {
    return debuggee->job_ended;
}

static bool is_free(struct debuggee *debuggee) {
    if (!debuggee->changed)
        return false;
    debuggee->changed = false;
    debuggee->task = halter_job_task(debuggee->target.job, debuggee->id, NULL);
    return !debuggee->task || !halter_task_debug_attached(debuggee->task);
}

static void await_briefly(struct debuggee *debuggee, bool (*condition)(struct debuggee *),
                          int64_t patience) {
    int64_t deadline = clock_now() + patience;
    while (debuggee_hear(debuggee) && !condition(debuggee) && clock_now() < deadline)
        debuggee_await(debuggee, NULL, 0);
}

static void mention_hold(const struct debuggee *debuggee) {
    char *command = command_suggest(debuggee->invocation, "release %s", debuggee->name);
    console_say("task %s is still held; to let it die: %s", debuggee->name, command);
    free(command);
}

/* What gdb could not tell: it shows a misuse of the heap as a bare signal, leaks not at all, and
 * the output limit as a broken connection. The group debugger and valgrind tell of their own. */
static void explain_end(struct debuggee *debuggee) {
    const struct invocation *invocation = debuggee->invocation;
    uint64_t job = halter_job_id(debuggee->target.job);
    if (debuggee->is_several || invocation->debug.report ||
        !(debuggee->task = halter_job_task(debuggee->target.job, debuggee->id, NULL)))
        return;
    if (halter_task_reason(debuggee->task) == HALTER_REASON_OUTPUT_LIMIT) {
        char *headline = outcome_headline(job, debuggee->task);
        console_say("%s", headline);
        free(headline);
    }
    if (invocation->job.memcheck && !*invocation->job.memcheck)
        debuggee_show_diagnosis(debuggee);
}

bool debuggee_leave(struct debuggee *debuggee) {
    if (!debuggee->is_own) {
        debuggee->changed = true;
        if (debuggee->was_attached)
            await_briefly(debuggee, is_free, CATCHING_UP);
        if (debuggee->was_attached && debuggee->task &&
            halter_task_state(debuggee->task) == HALTER_HELD)
            mention_hold(debuggee);
        return true;
    }
    if (debuggee->was_attached && !debuggee->cancelled)
        await_briefly(debuggee, has_ended, CATCHING_UP);
    if (!debuggee->job_ended) {
        if (!debuggee_cancel(debuggee))
            return false;
        interrupt_postpone(0);
        await_briefly(debuggee, has_ended, CANCELLING);
    }
    if (debuggee->had_tunnel && debuggee->job_ended)
        explain_end(debuggee);
    /* The job may have ended by itself before the cancellation reached it. */
    if (debuggee->cancelled &&
        (!debuggee->job_ended || halter_job_state(debuggee->target.job) == HALTER_CANCELLED))
        console_say("job %" PRIu64 " was cancelled%s", halter_job_id(debuggee->target.job),
                    debuggee->job_ended ? "" : "; its task is still being stopped");
    return true;
}
