#include "agent/machine/tenure.h"

#include <signal.h>

#include "agent/agent.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/exit_status.h"
#include "common/log.h"
#include "common/quantity.h"
#include "proto/model/status.h"

#define DOUBT SECOND

/* However short an alloc's --idle, its agents ride out a coordinator's restart. */
#define LEAST_PATIENCE (5 * SECOND)

void tenure_begin(struct agent *agent) {
    int64_t until = (int64_t)agent->options->tenure.until * SECOND;
    int64_t now = clock_now();
    agent->tenure =
        (struct tenure){.end = until ? now + until - clock_wall() : NEVER, .last_connected = now};
}

void tenure_describe(const struct agent *agent, Wire__AgentHello *hello, Wire__Berth *berth) {
    const struct tenure_options *options = &agent->options->tenure;
    wire__berth__init(berth);
    berth->key = options->batch_job;
    berth->nodes = (uint32_t)options->nodes;
    hello->berth = berth->key ? berth : NULL;
    hello->has_time_left = agent->tenure.end != NEVER;
    hello->time_left = MAX(agent->tenure.end - clock_now(), 0);
}

/* Tasks go on until the lease ends, so an agent that has any counts from then. */
static int64_t give_up_time(const struct agent *agent) {
    int64_t patience = agent->options->tenure.patience;
    if (patience == 0 || agent->ledger.connected)
        return NEVER;
    int64_t from = agent->tenure.last_connected;
    if (agent->ledger.entries.first)
        from = MAX(from, agent->ledger.lease_end);
    return from + MAX(patience, LEAST_PATIENCE);
}

static void end_doubt(struct agent *agent) {
    agent->tenure.doubt_until = 0;
    LIST_EACH (task, &agent->ledger.entries, struct task, entry.in_ledger) {
        if (task->entry.stage == ENTRY_ENDED)
            task_advance(task);
    }
}

void tenure_tend(struct agent *agent) {
    struct tenure *tenure = &agent->tenure;
    if (tenure->doubt_until && agent->now >= tenure->doubt_until)
        end_doubt(agent);
    if (tenure->doubt_until)
        agent_wake_by(agent, tenure->doubt_until);
    if (agent->leave_by != NEVER)
        return;
    if (agent->ledger.connected)
        tenure->last_connected = agent->now;
    if (agent->now >= tenure->end) {
        log_info("its batch job's time is nearly up");
        agent_leave(agent, NULL);
    } else if (agent->now >= give_up_time(agent)) {
        struct error failure;
        fail(&failure, ERROR_UNREACHABLE, "the agent on %s could not reach its coordinator for %s",
             agent->machine.nodename, quantity_duration(agent->now - tenure->last_connected).text);
        agent_leave(agent, &failure);
    } else {
        agent_wake_by(agent, MIN(tenure->end, give_up_time(agent)));
    }
}

static bool was_terminated(const Wire__Status *status) {
    int signal = status->signal ? (int)status->signal : status->exit_code - STATUS_SIGNAL;
    return status->reason == WIRE__REASON__LOST ||
           ((status->reason == WIRE__REASON__SIGNAL || status->reason == WIRE__REASON__EXIT) &&
            (signal == SIGTERM || signal == SIGKILL));
}

static Wire__Status hand_back(struct task *task, const Wire__Status *status) {
    task->entry.handed_back = true;
    return status_lost(status, "its agent's batch job was ended", clock_wall());
}

/* Even a task that exits with 0 may have done so only because it was told to stop. */
void tenure_judge(struct task *task, Wire__Status *status) {
    struct agent *agent = task->agent;
    if (agent->tenure.evicted && task->entry.handed_back)
        *status = hand_back(task, status);
    else if (agent->options->tenure.batch_job && was_terminated(status) &&
             agent->leave_by == NEVER && !agent->tenure.doubt_until)
        agent->tenure.doubt_until = clock_now() + DOUBT;
}

bool tenure_doubts(const struct task *task) {
    return task->agent->tenure.doubt_until && was_terminated(&task->entry.status);
}

void tenure_evict(struct agent *agent) {
    agent->tenure.evicted = agent->options->tenure.batch_job != 0;
    LIST_EACH (task, &agent->ledger.entries, struct task, entry.in_ledger) {
        if (task->entry.stage == ENTRY_ENDED && tenure_doubts(task)) {
            Wire__Status status = hand_back(task, &task->entry.status);
            ledger_note(&agent->ledger, &task->entry, &status, clock_now());
        }
    }
    end_doubt(agent);
}
