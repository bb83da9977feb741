#include "agent/machine/curfew.h"

#include "agent/halting/halt.h"
#include "agent/task.h"
#include "common/log.h"

/* A task that is held has its crash to report, which says more than a time limit would. */
void curfew_impose(struct agent *agent, char *reason) {
    log_info("ending every task: %s", reason);
    ledger_pause(&agent->ledger, true);
    LIST_EACH (task, &agent->ledger.entries, struct task, entry.in_ledger) {
        struct keeper *keeper = task->keeper ?: task->awaited;
        if (!keeper || task->halt.ending)
            continue;
        if (task->entry.status.state == WIRE__STATE__HELD && !task->halt.attached) {
            halt_release(task);
        } else {
            halt_evict(task);
            keeper_command_about(keeper, task->entry.assignment,
                                 &KEEPER_COMMAND(EXPIRE, expire, reason));
        }
    }
}
