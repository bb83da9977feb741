/* One assignment on this agent: its entry in the ledger, its keeper, its output and its debug port.
 */
#pragma once

#include "agent/agent.h"
#include "agent/debug/fault.h"
#include "agent/diagnosis/finding.h"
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
    char *flaw;            /* why its record was refused, or NULL */
    struct keeper *keeper; /* while it runs */
    struct outflow outflows[OUTPUT_CHANNELS];
    struct workspace *workspace; /* its private folder, or NULL */
    struct finding finding;
    struct lexicon *lexicon; /* or NULL */
    struct hold hold;
    struct rank rank;
    struct world *world;     /* its gang's MPI, or NULL */
    struct tracing *tracing; /* or NULL */
    char *loss;              /* why it must count as lost however it ends, or NULL */

    struct runtime runtime;
    struct debug_target *target; /* while it is halted or held, or about to be halted */
    pid_t stopped;               /* the process for a debugger to take */
    struct fault fault;
    bool attached;
    bool reserved;    /* by a group debugger */
    bool kept;        /* which has lent it to another, and wants it back halted */
    bool halting;     /* its keeper has been asked to halt it, and has yet to answer */
    bool interrupted; /* it was running, and is halted only for as long as its debugger stays */
    bool release_due;
    bool going;  /* it has been released, or is ending, so no debugger may take it */
    bool ending; /* it has been cancelled or killed */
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

/* It stays queued if it has to wait for its input, a port or a keeper. */
void task_try_to_start(struct task *task);

/* These two may free it. */
void task_hear(struct task *task, const Keeper__News *news);
void task_lose_keeper(struct task *task);

/* Its output cannot be delivered whole. */
void task_abandon(struct task *task, const char *why);

/* Sends what output it can, and completes its entry once all of that is safe. */
void task_advance(struct task *task);

void task_add_outputs(struct task *task, struct outputs *room, Wire__Update *update);
