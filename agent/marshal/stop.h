/* What gdb's record of a stop says, and the stops that a member collects until all of its threads
 * have stopped. */
#pragma once

#include "agent/marshal/point.h"

/* Why one thread has stopped. Its saying owns its text and its place. */
struct stop {
    unsigned thread;
    Group__Saying saying;
    bool is_exact; /* the user asked to be at this very place, even if it is a library's */
};

/* gdb's number for the point that has been hit, or 0. */
uint64_t stop_find_point(const struct mi_value *record, const struct buffer *console);

/* Also notes in the member a crash, or a value that has been returned. */
struct stop stop_read(struct member *member, const struct thread *thread, struct verdict verdict,
                      const struct mi_value *record);

/* By a name such as "SIGSEGV", or 0. */
int stop_find_signal(const char *name);

static inline struct stop *stops_of(const struct member *member) {
    return BUFFER_ITEMS(&member->stops, struct stop);
}

static inline size_t stops_count(const struct member *member) {
    return BUFFER_COUNT(&member->stops, struct stop);
}

/* Takes over the saying. The first decides which thread is selected, and a crash comes first. */
void stops_add(struct member *member, struct stop stop);
void stops_free(struct member *member);
