/* A job as the farm ran it: when each attempt waited and ran, in which slots, and what follows.
 * Every job has one, traced or not.
 *
 * Times are microseconds since the job was submitted. Slot time is microseconds times slots. The
 * farm counts slots but does not number them, so each attempt is given the lowest of its agent's
 * that were free, and an agent has as many here as the job ever used there at once.
 *
 * A loader fills the first part and calls schedule_analyse. The schedule owns all that it points
 * to, and does not change after that. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/macros.h"
#include "proto/model/state.h"

#define SCHEDULE_NONE UINT32_MAX

/* An attempt that is known to have started. One that is under way ends at the schedule's `span`. */
struct stint {
    int64_t ready; /* from when it waited only for room; never after `start` */
    int64_t start;
    int64_t end; /* when it gave back its slots */
    int64_t cpu; /* user and system time; 0 if that is not known */
    uint32_t task;
    uint32_t number; /* from 1 */
    uint32_t agent;
    uint16_t slots;
    uint8_t state;  /* Wire__State */
    uint8_t reason; /* Wire__Reason */
};

struct prerequisite {
    uint32_t task;
    uint32_t after;
};

/* These tasks began to wait later than the job did: they were added to it, or retried. */
struct admission {
    int64_t time;
    uint32_t first;
    uint32_t last;
};

/* These tasks have been ready since then, and have yet to start. */
struct backlog {
    int64_t ready;
    int64_t count;
};

struct schedule_agent {
    char *name;
    /* The rest is worked out. */
    uint32_t first_slot;
    uint32_t slot_count;
    size_t stint_count;
    int64_t busy;   /* slot time */
    int64_t median; /* of the run times of those that succeeded; 0 if none did */
};

struct schedule_label {
    uint32_t task;
    char *text; /* its name, or else its input, command or function: the user's bytes */
};

/* A row of a Gantt chart. An attempt with several slots is in as many rows. */
struct schedule_slot {
    uint32_t agent;
    struct buffer stints; /* uint32_t positions in `stints`, in order of time; none overlap */
    int64_t busy;
};

struct distribution {
    size_t count;
    int64_t mean;
    int64_t least;
    int64_t median;
    int64_t high; /* the 95th percentile */
    int64_t most;
};

struct schedule {
    uint64_t job;
    Wire__State state;
    uint64_t counts[STATE_COUNT]; /* of tasks, including those that never started */
    bool is_gang;
    int64_t submitted;           /* since the Unix epoch */
    int64_t span;                /* until it ended, or was read */
    uint64_t blocker;            /* the last to end of the jobs that it came after, or 0 */
    int64_t released;            /* when that ended, or 0 */
    struct buffer stints;        /* struct stint, by task and then by number */
    struct buffer prerequisites; /* struct prerequisite, by task */
    struct buffer admissions;    /* struct admission */
    struct buffer agents;        /* struct schedule_agent; analysing sorts them by name */
    struct buffer labels;        /* struct schedule_label, by task; a large job has only a few */

    /* ---- What schedule_analyse adds */

    struct buffer slots;   /* struct schedule_slot, by agent */
    struct buffer backlog; /* struct backlog */
    uint32_t peak;         /* the most that were in use at once */
    int64_t first_ready;
    int64_t first_start;
    int64_t last_end;
    int64_t busy;   /* slot time */
    int64_t wasted; /* the part of it in attempts that failed, were lost or were cancelled */
    int64_t tail;   /* how long before `last_end` more than half of `peak` were last in use */
    size_t repeats; /* attempts that were not their task's first to start */
    size_t losses;
    struct distribution waits; /* from ready to start */
    struct distribution runs;  /* from start to end, of those that succeeded */

    /* These are uint32_t positions in `stints`. */
    struct buffer stragglers; /* those that ran far longer than the median, longest first */
    struct buffer path; /* the chain of prerequisites and retries that ran longest, in order */
    int64_t path_time;  /* its run time, which no number of slots would shorten */
};

#define SCHEDULE_STINTS(schedule) BUFFER_ITEMS(&(schedule)->stints, struct stint)
#define SCHEDULE_AGENTS(schedule) BUFFER_ITEMS(&(schedule)->agents, struct schedule_agent)
#define SCHEDULE_SLOTS(schedule) BUFFER_ITEMS(&(schedule)->slots, struct schedule_slot)

static inline size_t schedule_stint_count(const struct schedule *schedule) {
    return BUFFER_COUNT(&schedule->stints, struct stint);
}

static inline size_t schedule_agent_count(const struct schedule *schedule) {
    return BUFFER_COUNT(&schedule->agents, struct schedule_agent);
}

static inline size_t schedule_slot_count(const struct schedule *schedule) {
    return BUFFER_COUNT(&schedule->slots, struct schedule_slot);
}

/* The i-th of a list of positions: a slot's, the stragglers or the path. */
static inline const struct stint *schedule_pick(const struct schedule *schedule,
                                                const struct buffer *positions, size_t i) {
    return &SCHEDULE_STINTS(schedule)[BUFFER_ITEMS(positions, uint32_t)[i]];
}

static inline int64_t stint_time(const struct stint *stint) {
    return stint->end - stint->start;
}

static inline bool stint_is_wasted(const struct stint *stint) {
    return stint->state != WIRE__STATE__SUCCEEDED && stint->state >= WIRE__STATE__HELD;
}

void schedule_analyse(struct schedule *schedule);

/* Takes NULL. */
void schedule_free(struct schedule *schedule);

/* The position of the first stint whose task is at least this one. */
size_t schedule_find(const struct schedule *schedule, uint64_t task);

/* Each gives NULL if there is none. */
const struct stint *schedule_last_stint(const struct schedule *schedule, uint32_t task);
const char *schedule_label(const struct schedule *schedule, uint32_t task);

/* The first of a slot's stints that ends at or after `time`, as a place in slot->stints. */
size_t schedule_seek(const struct schedule *schedule, const struct schedule_slot *slot,
                     int64_t time);

/* Means over a stretch of time. */
struct load {
    double busy;    /* slots in use */
    double wasted;  /* those of them whose attempt came to nothing */
    double waiting; /* attempts that were ready */
};

/* Fills `count` equal stretches from `from` to `to`, in one pass over the stints. */
void schedule_load(const struct schedule *schedule, int64_t from, int64_t to, struct load *loads,
                   size_t count);

struct halter_client;

/* Reads and analyses it, as of one moment even if it is running. Job 0 is the newest. */
struct schedule *schedule_fetch(struct halter_client *client, uint64_t job, struct error *error);
