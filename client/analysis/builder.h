/* How any loader makes a timeline: it tells of one rank after another, in any order, and
 * within a rank of each thread's calls in order. Threads may be interleaved.
 *
 * Times are nanoseconds from any origin that the ranks share, even roughly. The builder matches
 * messages and collectives, repairs the clocks, and finds who waited for whom. It copies what it is
 * given. Values come from files, so it takes any: a time that runs backwards is moved up, and a
 * message to a rank that does not exist is left out. Indexes that it gave out must be real. */
#pragma once

#include "client/analysis/timeline.h"
#include "common/error.h"

enum {
    BUILDER_MOST_RANKS = 1 << 20,
    BUILDER_MOST_THREADS = 1 << 16, /* in a rank; later ones share the last lane */
};

/* Ranks that are made together share an MPI_COMM_WORLD. One that is never begun is RANK_MISSING. */
struct builder *builder_new(uint32_t rank_count);

/* Returns the first of them. The total must stay within BUILDER_MOST_RANKS. */
uint32_t builder_add_ranks(struct builder *builder, uint32_t count);

/* Both free the builder. The first fails only if there were more than 2^32 - 2 of something. */
struct timeline *builder_finish(struct builder *builder, struct error *error);
void builder_free(struct builder *builder);

/* ---- Names. Each returns the same index for the same thing. */

/* The function's name, such as "MPI_Send", also tells its kind. `caller` and `file` may be NULL. */
uint32_t builder_site(struct builder *builder, const char *function, const char *caller,
                      const char *file, uint32_t line);

/* As in a timeline_site. */
struct builder_place {
    const char *caller;
    const char *file;
    uint32_t line;
    const char *module;
};

/* A new site, for a loader that learns where it is only later. Equal ones are merged at the end. */
uint32_t builder_reserve_site(struct builder *builder, const char *function,
                              enum function_kind kind);
void builder_place_site(struct builder *builder, uint32_t site, struct builder_place place);

uint32_t builder_phase(struct builder *builder, const char *name);

/* `key` is any number by which all its members know it. `ranks` is NULL for 0 to size - 1. */
uint32_t builder_communicator(struct builder *builder, uint64_t key, const char *name,
                              const uint32_t *ranks, uint32_t size);

/* TIMELINE_NONE if it has not been made. */
uint32_t builder_find_communicator(const struct builder *builder, uint64_t key);

/* ---- A rank */

struct builder_rank {
    uint32_t rank;
    uint32_t task;
    const char *host; /* or NULL */
    uint64_t clock;   /* ranks with the same number, other than 0, read the very same clock */
    int64_t epoch;    /* what makes its times count from the Unix epoch; or 0 */
    bool is_running;
};

/* At most once for each. */
void builder_begin_rank(struct builder *builder, const struct builder_rank *rank);

/* `time` is when it was last known to be there; an earlier one means the end of its last call. What
 * it has not completed is then pending, and its open phases end. */
void builder_end_rank(struct builder *builder, enum rank_ending ending, int64_t time);

/* Nobody saw the rank that was just ended stop. If it is in a call, that lasts as long as any rank.
 */
void builder_linger(struct builder *builder);

/* ---- Its calls. What follows a call, up to the next, happened in that call. */

/* The end of a call that never returned. It lasts as long as its rank. */
#define BUILDER_UNFINISHED INT64_MAX

/* Threads count from 0. */
void builder_call(struct builder *builder, uint32_t thread, uint32_t site, int64_t start,
                  int64_t end);

/* The same in steps, for calls that overlap in time. A call that is begun and never ended is
 * unfinished. builder_switch returns to a thread's latest call, and `count` is 1 except for a
 * timeline_repeat. */
void builder_begin_call(struct builder *builder, uint32_t thread, uint32_t site, int64_t start);
void builder_switch(struct builder *builder, uint32_t thread);
void builder_end_call(struct builder *builder, int64_t end, uint64_t count);

/* What an operation is known by, from its beginning until it is completed or cancelled. */
struct ticket {
    enum operation operation;
    uint32_t index; /* TIMELINE_NONE if it was left out; such a ticket may still be used */
};

/* Each begins an operation. A blocking call also completes it, at once. Peers and roots are ranks
 * of the timeline, and not of the communicator. A receive's may be TIMELINE_ANY, as may its tag.
 * Whether a collective has a root, and who waits for whom, follow from the function's name. */
struct ticket builder_send(struct builder *builder, uint32_t communicator, int32_t to, int32_t tag,
                           uint64_t bytes);
struct ticket builder_receive(struct builder *builder, uint32_t communicator, int32_t from,
                              int32_t tag);
struct ticket builder_collective(struct builder *builder, uint32_t communicator, int32_t root,
                                 uint64_t bytes);

/* The same for a persistent one, which ranks may start in any order. Its members agree on `key`. */
struct ticket builder_keyed_collective(struct builder *builder, uint32_t communicator, uint64_t key,
                                       int32_t root, uint64_t bytes);

/* For a loader that knows better than the name. */
void builder_set_flow(struct builder *builder, struct ticket ticket, enum flow flow);

/* Says where a receive's message really came from, before it is completed. */
void builder_resolve(struct builder *builder, struct ticket ticket, int32_t from, int32_t tag);

/* In a call that was given BUILDER_UNFINISHED, this is builder_await. */
void builder_complete(struct builder *builder, struct ticket ticket);

/* The call, which is never to return, is waiting for the operation. */
void builder_await(struct builder *builder, struct ticket ticket);

/* It never happened: a send delivers nothing, and a receive takes nothing. */
void builder_cancel(struct builder *builder, struct ticket ticket);

/* The call is a blocking probe, and waited for the next message of this kind to be received. */
void builder_probe(struct builder *builder, uint32_t communicator, int32_t from, int32_t tag);

void builder_file(struct builder *builder, uint64_t bytes_read, uint64_t bytes_written);

/* ---- Its phases. Leaving one leaves those inside it; leaving one that is not open does nothing.
 * TIMELINE_NONE leaves the innermost. */

void builder_enter(struct builder *builder, uint32_t thread, uint32_t phase, int64_t time);
void builder_leave(struct builder *builder, uint32_t thread, uint32_t phase, int64_t time);

/* ---- Its totals: what it did beyond the calls that were given. */

/* No more calls follow, but for unfinished ones. What is open is not known to be pending. */
void builder_end_detail(struct builder *builder, int64_t time);

/* What is pending after that. The builder fills in its rank, calls and item. */
void builder_pending(struct builder *builder, struct timeline_pending pending, uint32_t thread,
                     bool is_awaited);

void builder_phase_total(struct builder *builder, uint32_t phase, uint64_t count, int64_t time);
void builder_total(struct builder *builder, uint32_t site, uint64_t count, int64_t time);
void builder_traffic(struct builder *builder, int32_t to, uint64_t count, uint64_t bytes);
void builder_sizes(struct builder *builder, unsigned size_class, uint64_t count);
