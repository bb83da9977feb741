/* One attempt at a task, from its Start until nothing is left of it.
 *
 * Commands, deaths and output only change what is known. attempt_advance then takes whatever step
 * is due. What cannot announce itself, such as the log file or a disk that has room again, is
 * looked at on a tick, which a quick task never sees. */
#pragma once

#include "agent/keeper/allowance.h"
#include "agent/keeper/custody/custody.h"
#include "agent/keeper/leftovers.h"
#include "agent/keeper/memcheck.h"
#include "agent/keeper/outcome.h"
#include "agent/keeper/output/capture.h"
#include "agent/keeper/sampler/sampler.h"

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
    struct leftovers leftovers;
    struct allowance allowance;
    bool has_aborted; /* it is a rank, and is to be killed once nothing holds it */

    int64_t lease;
    int64_t timeout;
    int64_t last_tick;
    int64_t tick_interval;
    int64_t kill_time; /* when SIGKILL is due */

    /* The task's own clock, which stands still whenever Halter keeps it from running. */
    int64_t own_time;
    int64_t own_time_read; /* at this clock_now time */
    int64_t own_deadline;  /* of the time limit, or of the leftovers' grace */
    bool paused;

    bool accompanied;   /* by other ranks */
    bool clock_stopped; /* for the sake of one of them */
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

/* Takes ownership of the command. */
void attempt_obey(struct attempt *attempt, Keeper__Command *command);

/* As the kill command does. `cause` becomes the status's message, and may be NULL. */
void attempt_kill(struct attempt *attempt, const struct error *cause);

/* Call it after SIGCHLD. */
void attempt_reap(struct attempt *attempt);

/* Call it after every event, and at attempt_deadline. Returns whether this was a tick. */
bool attempt_advance(struct attempt *attempt, int64_t now);
int64_t attempt_deadline(const struct attempt *attempt);

/* ---- For a tree that serves several attempts: see calls/host.h. */

/* Takes a Start, whose attempt has the tree of the last. */
void attempt_inherit(struct attempt *attempt, Keeper__Command *command);

/* It turns out to be this assignment's, and to have begun at this date. Nothing has been captured.
 */
void attempt_pass(struct attempt *attempt, uint64_t assignment, int64_t started);

/* Its end has been reported, and its tree is no task's until attempt_inherit. */
void attempt_rest(struct attempt *attempt);

/* It is not to be launched after all. */
void attempt_refuse(struct attempt *attempt, const struct error *cause);

/* As the cancel command does, with whatever verdict it has. */
void attempt_end_tree(struct attempt *attempt);

/* Once its end has been reported. */
void attempt_forget(struct attempt *attempt);
