#include "agent/caller.h"

#include <inttypes.h>

#include "agent/diagnosis/survey.h"
#include "agent/halting/group.h"
#include "agent/halting/halt.h"
#include "agent/halting/loan.h"
#include "agent/task.h"
#include "agent/usage.h"

static const struct service {
    Wire__Subject__Kind kind;
    bool needs_process; /* the task must have started, and not have ended */
    caller_handler *accept;
} services[] = {
    {WIRE__SUBJECT__KIND__DEBUG, true, halt_accept_tunnel},
    {WIRE__SUBJECT__KIND__GROUP, false, group_accept},
    {WIRE__SUBJECT__KIND__LEND, false, loan_accept},
    {WIRE__SUBJECT__KIND__SAMPLE, false, survey_accept},
    {WIRE__SUBJECT__KIND__USAGE, true, usage_accept},
};

static bool serve(struct agent *agent, const Wire__Open *open, struct error *error) {
    const Wire__Subject *subject = open->subject;
    struct task *task = task_find(agent, subject->assignment);
    for (const struct service *service = services; service < services + COUNT_OF(services);
         service++) {
        if (service->kind != subject->kind)
            continue;
        if (service->needs_process && !(task && task->keeper))
            return fail(
                error, ERROR_BUSY, "task %" PRIu64 ".%" PRIu32 " %s", subject->job, subject->task,
                task && task->entry.stage == ENTRY_QUEUED ? "has yet to start" : "has ended");
        return service->accept(agent, task, open, error);
    }
    return fail(error, ERROR_PROTOCOL, "the agent has no such stream");
}

void caller_receive(struct agent *agent, const Wire__Open *open) {
    struct error error = {ERROR_PROTOCOL, "the agent could not accept a stream"};
    if (!serve(agent, open, &error))
        multiplexer_refuse(&agent->connection.streams, open, &error);
}
