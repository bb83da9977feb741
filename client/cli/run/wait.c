/* halter wait */
#include <inttypes.h>

#include "client/cli/interrupt.h"
#include "client/cli/run/monitor.h"
#include "client/cli/run/summary.h"
#include "client/cli/show/outcome.h"

/* True once the job has ended. */
static bool watch(const struct target *target, struct monitor *monitor) {
    while (!interrupt_is_pending()) {
        halter_event event;
        halter_error error;
        int code = halter_job_event(target->job, 0, &event, &error);
        if (code == HALTER_END)
            return true;
        if (code != HALTER_OK && code != HALTER_TIMEOUT)
            return command_report(&error);
        monitor_update(monitor);
        if (code == HALTER_OK) {
            monitor_observe(monitor, &event);
            halter_task_free(event.task);
        } else {
            interrupt_await(target->client);
        }
    }
    return false;
}

int command_wait(const struct invocation *invocation) {
    struct target target;
    if (!command_open_job(invocation, &target))
        return STATUS_ERROR;
    interrupt_catch();
    halter_job_skip_results(target.job);
    struct monitor monitor;
    monitor_start(&monitor, invocation, target.job, true);
    bool ended = watch(&target, &monitor);
    monitor_stop(&monitor);

    int status = STATUS_ERROR;
    if (ended) {
        status = outcome_exit_status(target.job);
        summary_print(invocation, target.job, false);
    } else if (interrupt_is_pending()) {
        status = STATUS_CANCELLED;
        console_say("no longer waiting; job %" PRIu64 " goes on", halter_job_id(target.job));
    }
    command_close(&target);
    return status;
}
