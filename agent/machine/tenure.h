/* How long an agent stays on a machine that a batch system has lent it. It leaves when its time is
 * up, and when it has been cut off from its coordinator for too long.
 *
 * A batch system that takes the machine back signals every process of the job, in no fixed order.
 * So a task may die a moment before the agent hears why, and is not to blame. */
#pragma once

#include "common/error.h"
#include "wire.pb-c.h"

struct agent;
struct task;

struct tenure_options {
    uint64_t batch_job; /* the key of the alloc's batch job that started it, or 0 */
    uint64_t nodes;     /* of that job */
    uint64_t until;     /* seconds since the Unix epoch, or 0 */
    int64_t patience;   /* or 0 for no end to it */
};

struct tenure {
    int64_t end; /* or NEVER */
    int64_t last_connected;
    bool evicted;
    int64_t doubt_until; /* results that a signal may explain wait until then; or 0 */
};

void tenure_begin(struct agent *agent);

/* `berth` must last as long as `hello`. */
void tenure_describe(const struct agent *agent, Wire__AgentHello *hello, Wire__Berth *berth);

/* Call it on each turn. */
void tenure_tend(struct agent *agent);

/* A signal has told the agent to leave. */
void tenure_evict(struct agent *agent);

/* A task has just ended, and the ledger has yet to hear. If that was the batch system's doing, the
 * status becomes one of a task that is handed back. */
void tenure_judge(struct task *task, Wire__Status *status);

/* Whether an ended task's result must wait. It is advanced when it need not. */
bool tenure_doubts(const struct task *task);
