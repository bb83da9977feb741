/* One attempt at a task, from its Start until nothing is left of it.
 *
 * Commands (command.h), deaths and output only change what is known. attempt_advance then takes
 * whatever step is due, which may be to end the attempt at one of its limits (limit.h). What cannot
 * announce itself, such as the log file or a disk that has room again, is looked at on a tick,
 * which a quick task never sees. */
#pragma once

#include "agent/keeper/allowance.h"
#include "agent/keeper/custody/custody.h"
#include "agent/keeper/hourglass.h"
#include "agent/keeper/leftovers.h"
#include "agent/keeper/memcheck.h"
#include "agent/keeper/outcome.h"
#include "agent/keeper/output/capture.h"
#include "agent/keeper/sampler/sampler.h"

#define ATTEMPT_FIRST_TICK (10 * MILLISECOND)

/* In order. Any may be skipped. */
enum phase {
    PHASE_IDLE,
    PHASE_DEFERRED, /* it waits for a lease */
    PHASE_RUNNING,
    PHASE_LINGERING,   /* the first process has exited, and its leftovers have their grace */
    PHASE_TERMINATING, /* the tree has had SIGTERM, or is awaited from a debugger */
    PHASE_KILLING,
    PHASE_DRAINING, /* the tree is gone, and the rest of its output is being read */
    PHASE_CLOSING,  /* what the keeper adds to that is being stored */
    PHASE_ENDED,
};

struct progress {
    uint64_t assignment;
    enum phase phase;
    struct outcome outcome;
    int64_t lease;
    int64_t last_tick;
    int64_t tick_interval;
    int64_t kill_time; /* when SIGKILL is due */

    int64_t timeout;            /* or 0 */
    struct hourglass hourglass; /* of that, and then of the leftovers' grace */
    struct leftovers leftovers;
    struct leftovers survivors; /* the tree was given up with these in it */
    struct allowance allowance;

    bool accompanied;   /* by other ranks */
    bool clock_stopped; /* for the sake of one of them */
    bool has_aborted;   /* it is to be killed once nothing holds it */
};

struct attempt {
    struct progress progress; /* starts afresh for each, while the rest is reused */
    Keeper__Command *start;   /* until it is launched */
    struct capture capture;
    struct custody custody;
    struct memcheck memcheck;
    struct sampler sampler;
};

/* `folder` must outlive it. */
void attempt_init(struct attempt *attempt, const char *folder);
void attempt_free(struct attempt *attempt);

/* Takes ownership of the command, a Start. The task is launched by attempt_advance. */
void attempt_begin(struct attempt *attempt, Keeper__Command *command);

/* In place of that launch: it has a tree already, whose first process `identity` names. */
void attempt_adopt(struct attempt *attempt, const Wire__Status *identity);

static inline bool attempt_has_tree(const struct attempt *attempt) {
    return attempt->progress.phase >= PHASE_RUNNING && attempt->progress.phase <= PHASE_KILLING;
}

/* Call it before anything that could let the task run, or change what the next tick finds. */
void attempt_rouse(struct attempt *attempt);

/* Call it after SIGCHLD. */
void attempt_reap(struct attempt *attempt);

/* Call it after every event, and at attempt_deadline. Returns whether this was a tick. */
bool attempt_advance(struct attempt *attempt, int64_t now);
int64_t attempt_deadline(const struct attempt *attempt);

/* SIGTERM, a grace and then SIGKILL; or SIGKILL at once. Neither changes its verdict. */
void attempt_end_tree(struct attempt *attempt);
void attempt_kill_tree(struct attempt *attempt);

/* Kills it and its debugger, and waits for no room for its output. It ends as lost. `cause` becomes
 * the status's message, and may be NULL. */
void attempt_abandon(struct attempt *attempt, const struct error *cause);

/* Once its end has been reported. */
void attempt_forget(struct attempt *attempt);
