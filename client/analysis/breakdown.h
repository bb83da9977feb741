/* The sums of a window of a timeline: where its time went, and what was sent.
 *
 * A call counts in the window where it starts, and a message where it leaves; time is cut to the
 * window. It costs one pass over the window's calls and messages. Each list has the largest first,
 * unless it says otherwise. */
#pragma once

#include "client/analysis/timeline.h"

/* A time that each rank has some of, which may be none. */
struct share {
    int64_t total;
    int64_t least;
    int64_t most;
    uint32_t most_rank;
};

struct breakdown_calls {
    uint32_t index; /* of the function, site or phase */
    uint64_t count;
    struct share time;
    int64_t idle; /* of time.total */
    int64_t mpi;  /* for a phase: how much of time.total was in MPI, idle or not */
};

/* The time that calls from one site spent waiting for one rank to reach one site: see
 * timeline_culprit. */
struct breakdown_wait {
    enum wait_kind kind;
    uint32_t site;
    uint32_t culprit;
    uint32_t culprit_site;
    uint32_t victim; /* the rank that waited longest */
    uint64_t count;
    int64_t time;
};

struct breakdown {
    struct usage total;
    int64_t startup;     /* how much of total.overhead was in MPI_Init and MPI_Finalize */
    struct usage *ranks; /* by rank, with its threads added up */
    int64_t *blame;      /* by rank: how long others waited for it */
    uint64_t call_count;
    uint64_t message_count;
    uint64_t message_bytes;
    uint64_t sizes[TIMELINE_SIZES];
    uint64_t unreceived; /* messages that nobody received, though the receiver's trace is whole */
    uint64_t strays;     /* receives of what nobody sent, though the sender's trace is whole */

    struct breakdown_calls *functions;
    struct breakdown_calls *sites;
    struct breakdown_calls *phases;
    struct breakdown_wait *waits;
    struct timeline_traffic *matrix; /* the pairs that have any, by sender and then receiver */
    size_t function_count, site_count, phase_count, wait_count, pair_count;
};

struct breakdown *breakdown_new(const struct timeline *timeline, struct window window);
void breakdown_free(struct breakdown *breakdown);

/* ---- breakdown_messages.c */

/* The part of breakdown_new that fills in messages, sizes and the matrix, for any that are zeroed.
 */
void breakdown_count_messages(struct breakdown *breakdown, const struct timeline *timeline,
                              struct window window);

/* Whether it is counted as unreceived, or as a stray. */
bool breakdown_is_unreceived(const struct timeline *timeline,
                             const struct timeline_message *message);
bool breakdown_is_stray(const struct timeline *timeline, const struct timeline_stray *stray);

/* A receive that was still posted at MPI_Finalize. It is counted as a stray too. */
bool breakdown_is_unanswered(const struct timeline *timeline,
                             const struct timeline_pending *pending);
