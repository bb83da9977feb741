/* What the core needs to survive a restart. It asks for these rows to be written as they change,
 * and a new core is restored from them alone. */
#pragma once

#include "proto/model/idset.h"
#include "proto/model/state.h"

#define NO_TASK (-1)

/* Why Halter itself ended a job early. These numbers are stored. */
enum cutoff {
    CUTOFF_NONE = 0,
    CUTOFF_FAILURES = 1,
    CUTOFF_ORPHANED = 2,
    CUTOFF_STRANDED = 3,
    CUTOFF_NO_TIME = 4,
    CUTOFF_UNLAUNCHED = 5,
    CUTOFF_NO_ROOM = 6,
};

struct job_row {
    uint64_t id;
    uint64_t revision; /* counts its changes since submission, and its attempts' */
    int64_t submitted;
    int64_t ended;
    uint64_t counts[STATE_COUNT];
    int64_t first_failure; /* a task, or NO_TASK */
    uint64_t leftovers;
    bool met_ordinary_agent; /* since it was submitted; it then stays off debug-enabled ones */
    char *note;              /* which agents it avoids and why, or NULL */

    uint32_t edition; /* counts the changes to its spec */
    bool open;
    bool truncated;     /* it was closed by force, so it may lack tasks */
    bool scattered;     /* its tasks may get their first rows out of the order of their ids */
    uint64_t submitter; /* the client that it is tethered to, or 0 */
    uint64_t failures;  /* of tasks, by their own fault, since it was submitted or retried */
    enum cutoff cutoff;
    uint64_t blocker; /* the job for want of which its tasks were last stranded, or 0 */
    uint64_t culprit; /* the blocker, or the job that stranded that in turn */
};

/* These numbers are stored. */
enum stage {
    STAGE_CLOSED = 0,   /* the core is done with it: it was final, or has a successor */
    STAGE_QUEUED = 1,   /* its task needs an agent: it was handed back, or ended undecided */
    STAGE_ASSIGNED = 2, /* an agent has it */
    STAGE_DOUBTED = 3,  /* it failed to start, and the agent may be to blame */
    STAGE_DETAINED = 4, /* it is a rank that has ended, and others of its gang have not */
};

/* A task has no row until it is first assigned or is decided. One that has no terms of its own can
 * be decided without any: see struct drop. */
struct attempt_row {
    uint64_t job;
    uint32_t task;
    uint32_t number;
    enum stage stage;
    bool final;
    uint64_t revision; /* of its last change that a client can see; 0 until it starts */

    uint64_t assignment;
    uint64_t incarnation;
    char *agent;
    bool starts_halted;
    bool cancelling;
    bool releasing;
    bool no_requeue; /* if this attempt is lost, whatever its job allows */

    uint32_t losses; /* of the task, so far */
    uint32_t failures;
    Wire__Status status;

    /* For its job's report. */
    uint32_t slots;
    int64_t skew;    /* what turns the status's dates into the coordinator's */
    int64_t vacated; /* the date on which it was held, and so gave back its slots; or 0 */
};

struct agent_row {
    uint64_t incarnation;
    char *name;
    char *host;
    uint32_t pid;
    uint32_t slots;
    uint32_t gpus;
    uint64_t memory;
    ProtobufCBinaryData tags;
    int64_t lease; /* the longest that it may hold, even if the coordinator's has since changed */
    bool debug;
    bool draining;
    int64_t deadline; /* the date on which its allocation ends, or 0 */
    uint64_t seat;    /* the job for one of whose ranks alone it is there, or 0 */
};

/* Tasks that are now without rows. They are CANCELLED, or FAILED because their job was stranded; or
 * they are WAITING again, and lose any row that they had. */
struct drop {
    uint64_t job;
    Wire__State state;
    struct idset ids;
};

/* The state of a task whose latest attempt this is. */
static inline Wire__State attempt_task_state(const struct attempt_row *row) {
    bool undecided =
        state_has_ended(row->status.state) && !row->final && row->stage != STAGE_DETAINED;
    return undecided ? WIRE__STATE__WAITING : row->status.state;
}

/* Whether it ran, or tried to, or may have. Until then users do not count it as an attempt. */
static inline bool attempt_took_place(const struct attempt_row *row) {
    const Wire__Status *status = &row->status;
    if (status->state == WIRE__STATE__CANCELLED)
        return status->started || status->message;
    return status->state != WIRE__STATE__WAITING && status->reason != WIRE__REASON__DEPENDENCY;
}

/* Of a task's final attempt: whether the task may as well have had none. */
static inline bool attempt_leaves_no_trace(const struct attempt_row *row) {
    return row->number == 1 && !attempt_took_place(row);
}

static inline uint64_t job_unfinished(const struct job_row *row) {
    uint64_t count = 0;
    for (Wire__State state = 0; !state_has_ended(state); state++)
        count += row->counts[state];
    return count;
}

static inline bool job_has_succeeded(const struct job_row *row) {
    return row->ended && !row->counts[WIRE__STATE__FAILED] &&
           !row->counts[WIRE__STATE__CANCELLED] && !row->truncated;
}
