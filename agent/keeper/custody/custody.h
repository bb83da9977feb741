/* Who may stop a task's processes, and who traces them.
 *
 * SIGSTOP has no owner, so the reasons for a stop are kept as a set, and a process is continued
 * only when the last one goes. A process has one tracer: the keeper's watch, or a debugger that
 * borrows it while it is halted or held. The debugger then decides when it runs, and hands it back
 * stopped.
 *
 * custody.c has the stops, and custody_findings.c what is learnt and told. */
#pragma once

#include "agent/keeper/custody/freeze.h"
#include "agent/keeper/custody/inquest.h"
#include "agent/keeper/outcome.h"

enum stop_reason {
    STOP_HALTED = 1 << 0,  /* of one process, for a debugger */
    STOP_FROZEN = 1 << 1,  /* of the whole tree, because its lease has passed */
    STOP_CRASHED = 1 << 2, /* of one process, until the inquest has decided about it */
    STOP_HELD = 1 << 3,    /* of the whole tree, because that process is kept for a debugger */
};

/* Zeroed, it is ready. */
struct custody {
    pid_t pid; /* the first process; 0 once it has been reaped */
    int wait_status;
    int fate; /* of the crash in hand when this was released, or the tree began to end; or 0 */
    unsigned stop_reasons;
    bool is_ending; /* Halter is ending the tree, so what happens to it now is no finding */

    /* The process that is stopped for a debugger, whether or not it is still halted. Or pid 0. */
    Keeper__Stop stop;
    pid_t borrower;
    bool borrower_is_shared; /* with other tasks, so it is for its marshal to kill */
    pid_t debugged;  /* its debugger has shown its user the crash that it is now to die of */
    siginfo_t shown; /* that crash's, which the signal lacks when it is sent anew */

    pid_t halting; /* it is being parked, to be halted */
    int64_t halting_deadline;
    int64_t hold_expiry;

    struct freeze freeze;
    struct freeze bystanders; /* of a hold */
    struct watch watch;
    struct inquest inquest;

    /* What the agent has yet to be told. */
    bool has_new_stop;
    struct error refusal;
    Wire__Diagnosis *sample;
};

/* Lets a new process run, or halts it: untraced, and stopped before its first instruction. */
void custody_take(struct custody *custody, const struct launch *launch, const Keeper__Start *start,
                  struct capture *capture);

/* The first process has been reaped. Returns the wait status that is to count. */
int custody_lose(struct custody *custody, int wait_status);

/* The whole tree has. */
void custody_clear(struct custody *custody);

/* RUNNING, HELD or HALTED, which includes being in a debugger's hands. */
Wire__State custody_state(const struct custody *custody);

/* Whether neither Halter nor a debugger keeps it from running. */
static inline bool custody_is_free(const struct custody *custody) {
    return !custody->stop_reasons && !custody->borrower;
}

bool custody_watches_first(const struct custody *custody);

/* Call it after every event, and at custody_deadline, while the tree lasts. */
void custody_tend(struct custody *custody, int64_t now, bool tick);
int64_t custody_deadline(const struct custody *custody);

/* Stops the task's main program wherever it is. */
void custody_halt(struct custody *custody);

void custody_release(struct custody *custody);
void custody_lend(struct custody *custody, pid_t debugger, bool is_shared);
void custody_reclaim(struct custody *custody, bool release);

/* Its debugger has let go, and wants a signal to end it. */
void custody_doom(struct custody *custody, const Keeper__Reclaim *parting);

/* Call it before ending the tree, so that the watch sees even a halted process die. */
void custody_expect_death(struct custody *custody);

/* A dead process is its tracer's until that has waited for it, or has gone. */
void custody_kill_borrower(struct custody *custody);

/* Returns whether it found anything running: see freeze_sweep. */
bool custody_freeze(struct custody *custody);
void custody_thaw(struct custody *custody);

/* ---- Findings. Those that take stacks return by the time that `lease` has passed, or freeze. */

/* Deals with what wait reported. Returns whether it was the death of one of the task's processes.
 */
bool custody_at_event(struct custody *custody, pid_t pid, int wait_status,
                      const struct rusage *usage, int64_t lease);

/* Offers a running process to be held, and takes the diagnosis. It is killed if it is not held. */
void custody_detain(struct custody *custody, pid_t pid, Wire__Diagnosis *diagnosis);

/* Takes every thread's stack: for the agent to pass on, or as the diagnosis of a TIMEOUT. */
void custody_sample(struct custody *custody, Wire__Diagnosis__Kind kind, int64_t lease);

/* Once the tree has gone: reads the rest of its output as capture_drain does, and adds to that. */
bool custody_drain(struct custody *custody, struct capture *capture, const struct outcome *outcome);

bool custody_has_news(const struct custody *custody);

/* Adds to news of an attempt that has this status. It points into the custody, and into `status`,
 * until custody_forget_news. Returns whether it added anything. */
bool custody_add_news(struct custody *custody, Wire__Status *status, Keeper__News *news);
void custody_forget_news(struct custody *custody, const Keeper__News *news);
