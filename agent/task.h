/* One assignment on this agent, from its order to its result.
 *
 * The ledger has it admitted, and start/start.h gives it a keeper. It hears that keeper's news
 * until it ends, and is complete once all of its streams are stored. Whatever a job may ask for
 * besides has a module with a part in struct task, which does nothing for any other task. */
#pragma once

#include "agent/agent.h"
#include "agent/diagnosis/finding.h"
#include "agent/halting/halt.h"
#include "agent/halting/hold.h"
#include "agent/halting/runtime.h"
#include "agent/outflow.h"
#include "agent/rank.h"
#include "proto/model/needs.h"
#include "proto/model/state.h"

struct task {
    struct entry entry;
    struct agent *agent;
    struct brief *brief;
    Wire__Record *record; /* never NULL: an empty one, if its job has none */
    struct needs needs;
    char *flaw;             /* why it cannot start, or NULL */
    char *loss;             /* why it must count as lost however it ends, or NULL */
    struct keeper *keeper;  /* while it runs */
    struct keeper *awaited; /* while it is that keeper's successor */
    struct outflow outflows[OUTPUT_CHANNELS];

    struct workspace *workspace; /* its private folder, or NULL */
    struct rank rank;
    struct world *world; /* its gang's MPI, or NULL */
    struct halt halt;
    struct hold hold;
    struct runtime runtime;
    struct finding finding;
    struct lexicon *lexicon; /* or NULL */
    struct tracing *tracing; /* or NULL */
};

/* Room for what an Update says of a task's output. */
struct outputs {
    Wire__Output items[OUTPUT_CHANNELS];
    Wire__Output *pointers[OUTPUT_CHANNELS];
};

struct task_name {
    char text[32];
};

extern const struct ledger_handlers task_handlers;

/* Returned by value, to be used within one expression: "3.0". */
struct task_name task_name(const struct task *task);

/* NULL unless the ledger has it. */
struct task *task_find(const struct agent *agent, uint64_t assignment);

/* These three may free it. */
void task_hear(struct task *task, const Keeper__News *news);
void task_end(struct task *task, Wire__Status status);
void task_lose_keeper(struct task *task);

/* Its output cannot be delivered whole. */
void task_abandon(struct task *task, const char *why);

/* Sends what output it can, and completes its entry once all of that is safe. */
void task_advance(struct task *task);

void task_add_outputs(struct task *task, struct outputs *room, Wire__Update *update);
