/* A trace as it is analysed: each thread's MPI calls in order, joined by messages and collectives.
 *
 * builder.h makes one. It is then read-only, so any number of threads may ask about it. Times are
 * nanoseconds from the first call, on one clock, by which no message arrives before it was sent.
 * Things refer to each other by index, with TIMELINE_NONE for nothing. Names are users' text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIMELINE_NONE UINT32_MAX

enum {
    TIMELINE_ANY = -1,   /* the source or tag of a wildcard receive */
    TIMELINE_SIZES = 65, /* class 0 is empty messages, and class n is 2^(n-1) to 2^n - 1 bytes */
};

enum function_kind {
    FUNCTION_OTHER,
    FUNCTION_STARTUP, /* MPI_Init and MPI_Finalize */
    FUNCTION_POINT,   /* sends, receives, probes, and waiting for requests */
    FUNCTION_COLLECTIVE,
    FUNCTION_IO,
};

/* Who cannot leave a collective until whom has entered it. */
enum flow {
    FLOW_LOOSE,     /* nobody, as far as the standard says */
    FLOW_ALL,       /* everybody, for everybody */
    FLOW_FROM_ROOT, /* the others, for the root */
    FLOW_TO_ROOT,   /* the root, for the others */
};

struct timeline_function {
    char *name; /* "MPI_Send" */
    enum function_kind kind;
    enum flow flow; /* if it is a collective */
};

/* A place in the program that calls an MPI function. */
struct timeline_site {
    uint32_t function;
    uint32_t line; /* or 0 */
    char *file;    /* or NULL */
    char *caller;  /* the program's function, or "module+0x1a2b", or NULL */
    char *module;  /* the path of the program or library, or NULL */
};

struct timeline_call {
    int64_t start;
    int64_t end;
    uint32_t site;

    /* The call of another rank whose start this one sat waiting for. One that was still waiting
     * when its trace ended has its own index here. */
    uint32_t cause;
};

/* One thread's calls, which never overlap. */
struct timeline_lane {
    uint32_t rank;
    uint32_t thread; /* from 0 in each rank */
    uint32_t first_call;
    uint32_t call_count;
    uint32_t first_span;
    uint32_t span_count;

    /* A call that never returned. It is the last of those above, unless the rank has totals: then
     * it comes after them, and after the lane's end. */
    uint32_t unfinished;

    int64_t start; /* what is known of it, which ends early if its rank's detail does */
    int64_t end;
};

enum rank_ending {
    RANK_FINISHED, /* it left MPI_Finalize */
    RANK_STOPPED,  /* it had not: it is still running, or was killed */
    RANK_DAMAGED,  /* the rest of its records cannot be read */
    RANK_MISSING,  /* there are none */
};

struct timeline_rank {
    uint32_t task;  /* in its job */
    char *host;     /* or NULL */
    uint32_t world; /* the first rank of its MPI_COMM_WORLD, since a run may have several */
    enum rank_ending ending;
    bool is_running;
    bool has_unseen_end; /* nobody saw it stop, so how long its last call lasted is a guess */
    uint32_t finalize;   /* its call of MPI_Finalize */
    uint64_t bytes_read; /* by MPI-IO */
    uint64_t bytes_written;
    bool has_totals;     /* its detail stops early, and timeline.totals has the rest */
    int64_t end;         /* of the rank, rather than of its detail */
    int64_t shift;       /* what was added to its times to put arrivals after sends */
    uint32_t first_lane; /* every rank has one at least */
    uint32_t lane_count;
    uint32_t first_message; /* those that it sent */
    uint32_t message_count;
};

struct timeline_communicator {
    char *name;
    uint32_t size;
    uint32_t *ranks; /* by rank within it */
};

/* Ranks here and everywhere are indexes of timeline.ranks, whatever the communicator. */
struct timeline_channel {
    uint32_t from;
    uint32_t to;
    uint32_t communicator;
};

/* The four calls may be two. It leaves at the start of `send`, and arrives at the end of
 * `received`. Only `send` is sure to exist. */
struct timeline_message {
    uint64_t bytes;
    uint32_t channel;
    int32_t tag;
    uint32_t send;
    uint32_t sent;    /* the call that completed the send */
    uint32_t receive; /* the call that posted the receive */
    uint32_t received;
};

/* A receive that was completed, though no send is recorded for it. */
struct timeline_stray {
    uint32_t channel;
    int32_t tag;
    uint32_t receive;
    uint32_t received;
};

struct timeline_collective {
    uint32_t communicator;
    uint32_t root; /* or TIMELINE_NONE */
    enum flow flow;
    uint32_t part_count; /* less than the communicator's size if some never came */
    uint32_t last;       /* the call that entered it last */
    uint32_t root_call;
};

/* One rank's part in a collective. */
struct timeline_part {
    uint64_t bytes;
    uint32_t collective;
    uint32_t call;
    uint32_t done; /* the call that completed it: the same, unless it is non-blocking */
};

/* A stay in a phase that the program marked. A lane's are in order of their starts, and nest. */
struct timeline_span {
    int64_t start;
    int64_t end;
    uint32_t phase;
    uint32_t depth; /* 0 for the outermost */
};

enum operation {
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_COLLECTIVE,
    OPERATION_OTHER, /* a call that never returned, and waits for nothing that is recorded */
};

/* What a rank had begun and not completed where its trace ends. They are in order of rank. */
struct timeline_pending {
    enum operation operation;
    uint32_t rank;
    uint32_t site;         /* that began it */
    uint32_t call;         /* likewise; TIMELINE_NONE if the rank has totals, as is `item` */
    uint32_t blocked;      /* the call that is waiting for it and never returned, if any */
    int32_t peer;          /* a rank, or TIMELINE_ANY */
    int32_t tag;           /* or TIMELINE_ANY */
    uint32_t communicator; /* TIMELINE_NONE for OPERATION_OTHER */
    uint32_t item;         /* the message of a send, or the collective */
    uint64_t bytes;
    bool is_matched; /* a send or receive whose other half has been begun */
};

/* Tests or probes that found nothing, one straight after another, are one call. */
struct timeline_repeat {
    uint32_t call;
    uint64_t count;
};

/* What a rank did after its detail stops: calls from one site, and messages to one rank. */
struct timeline_total {
    uint32_t rank;
    uint32_t site; /* or the phase */
    uint64_t count;
    int64_t time;
};

struct timeline_traffic {
    uint32_t from;
    uint32_t to;
    uint64_t count;
    uint64_t bytes;
};

struct timeline {
    int64_t duration;
    int64_t epoch; /* time 0, in nanoseconds since the Unix epoch; or 0 if that is not known */

    struct timeline_rank *ranks;
    struct timeline_lane *lanes; /* by rank, then thread */
    struct timeline_call *calls; /* each lane's are together, in order of time */
    struct timeline_function *functions;
    struct timeline_site *sites;
    struct timeline_communicator *communicators;
    struct timeline_channel *channels;
    struct timeline_message *messages; /* each rank's are together, in the order sent */
    struct timeline_stray *strays;
    struct timeline_collective *collectives;
    struct timeline_part *parts; /* likewise, in the order begun */
    char **phases;
    struct timeline_span *spans; /* each lane's are together */
    struct timeline_pending *pendings;
    struct timeline_repeat *repeats; /* by call */
    struct timeline_total *totals;
    struct timeline_total *phase_totals;
    struct timeline_traffic *traffic;
    uint64_t total_sizes[TIMELINE_SIZES]; /* of the messages in `traffic` */

    uint32_t rank_count, lane_count, call_count, function_count, site_count, communicator_count,
        channel_count, message_count, stray_count, collective_count, part_count, phase_count,
        span_count, pending_count, repeat_count, total_count, phase_total_count, traffic_count;

    int64_t largest_repair;       /* the most that any time was moved to put arrivals after sends */
    struct timeline_guide *guide; /* what makes the questions below quick */
};

void timeline_free(struct timeline *timeline);

/* From `start` up to, and without, `end`. */
struct window {
    int64_t start;
    int64_t end;
};

/* All of time. Only this window takes in the totals, which have no times. */
#define WINDOW_WHOLE ((struct window){INT64_MIN, INT64_MAX})

static inline bool window_is_whole(struct window window) {
    return window.start == INT64_MIN && window.end == INT64_MAX;
}

static inline bool window_holds(struct window window, int64_t time) {
    return window.start <= time && time < window.end;
}

/* How a lane spent a window. The parts add up to the time that it was there. */
struct usage {
    int64_t busy;     /* outside MPI */
    int64_t overhead; /* in MPI, and neither of the next two */
    int64_t idle;     /* in MPI, waiting for a rank that had not yet come */
    int64_t io;       /* in MPI-IO */
};

static inline int64_t usage_sum(struct usage usage) {
    return usage.busy + usage.overhead + usage.idle + usage.io;
}

/* It takes logarithmic time at most, however long the window. */

struct usage timeline_usage(const struct timeline *timeline, uint32_t lane, struct window window);

/* The lane's first call that ends at or after `time`; or the index after its last. */
uint32_t timeline_seek(const struct timeline *timeline, uint32_t lane, int64_t time);

uint32_t timeline_lane_of(const struct timeline *timeline, uint32_t call);
uint32_t timeline_rank_of(const struct timeline *timeline, uint32_t call);

/* A call is idle from its start for this long, and then overhead or I/O. */
static inline int64_t timeline_idle(const struct timeline *timeline, uint32_t index) {
    const struct timeline_call *call = &timeline->calls[index];
    if (call->cause == TIMELINE_NONE)
        return 0;
    int64_t came = timeline->calls[call->cause].start;
    return (call->cause == index || came > call->end ? call->end : came) - call->start;
}

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
};

/* Why a call with a cause was idle, and the call that is to blame. That is its cause, unless the
 * cause was late through being kept waiting itself: the blame then passes on. */
enum wait_kind timeline_wait_kind(const struct timeline *timeline, uint32_t call);
uint32_t timeline_culprit(const struct timeline *timeline, uint32_t call);

/* Indexes from `first` up to, and without, `end`. */
struct extent {
    uint32_t first;
    uint32_t end;
};

/* Every message that `rank` sent, and that was under way during the window, is among these. Some
 * of them may not have been. One that never arrived counts only at the time that it left. */
struct extent timeline_messages(const struct timeline *timeline, uint32_t rank,
                                struct window window);

unsigned timeline_size_class(uint64_t bytes);

/* "solver.c:42", or the caller, or "an unknown place". To be used within one expression. */
struct place {
    char text[128];
};

struct place timeline_place(const struct timeline *timeline, uint32_t site);

/* The caller alone. Of a C++ name, this leaves only "Class::method". */
struct place timeline_caller(const struct timeline *timeline, uint32_t site);

static inline bool timeline_has_place(const struct timeline *timeline, uint32_t site) {
    return timeline->sites[site].file || timeline->sites[site].caller;
}

/* "MPI_Send", and then `joint` and its place if it has one. */
struct call_name {
    char text[200];
};

struct call_name timeline_call_name(const struct timeline *timeline, uint32_t site,
                                    const char *joint);

/* "MPI_Send" */
const char *timeline_function_name(const struct timeline *timeline, uint32_t site);
