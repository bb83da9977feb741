/* A task that is halted or held: its port, and the handing of its process between keeper and
 * debugger. A running task is halted when a debugger comes, and runs on when that has gone. */
#pragma once

#include "agent/caller.h"
#include "agent/debug/fault.h"
#include "agent/debug/parting.h"
#include "keeper.pb-c.h"

/* Zeroed, it is ready. */
struct halt {
    struct debug_target *target; /* while it is halted or held, or about to be halted */
    pid_t stopped;               /* the process for a debugger to take */
    struct fault fault;
    bool attached;
    bool reserved;    /* by a group debugger */
    bool kept;        /* which has lent it to another, and wants it back halted */
    bool awaited;     /* its keeper has been asked to halt it, and has yet to answer */
    bool interrupted; /* it was running, and is halted only for as long as its debugger stays */
    bool release_due;
    bool going;  /* it has been released, or is ending, so no debugger may take it */
    bool ending; /* it has been cancelled or killed */
};

/* Before it starts. ERROR_BUSY if no port is free just now. */
bool halt_open(struct task *task, struct error *error);
void halt_close(struct task *task);

/* Takes what its keeper says of a stop, ahead of the status that goes with it. */
void halt_hear(struct task *task, const Keeper__News *news);

/* Notes its keeper's status, with the debugger's part added. Any running task's may pass through.
 */
void halt_note(struct task *task, Wire__Status status);

void halt_release(struct task *task);

/* It is about to be ended, so its debugger must go. */
void halt_evict(struct task *task);

/* A frozen task admits no debugger. Call it on each turn. */
void halt_follow_lease(struct agent *agent);

caller_handler halt_accept_tunnel;

/* For a group debugger. Reserving a task halts it, and keeps other debuggers out. Once it is
 * available, it can be lent to a gdb that has other tasks too. */
bool halt_reserve(struct task *task, struct error *error);
bool halt_is_available(const struct task *task);
void halt_lend(struct task *task, pid_t gdb);
void halt_unreserve(struct task *task, struct parting parting);
