/* A row of the table `attempt`, which stands for one attempt or for a run of them.
 *
 * A row costs more than a quick call does. So first attempts of consecutive tasks, with consecutive
 * assignments, share one if they were assigned together and have not started, or if they succeeded
 * one after another. So do those that were cancelled together before they were assigned. Its
 * columns are the last one's, and `figures` has what differs between them. */
#pragma once

#include "coordinator/store/sql.h"

/* It borrows the strings of the row that it was made from. Zeroed, it is empty. */
struct run {
    struct attempt_row last;
    uint32_t span;
    struct buffer figures; /* empty for one attempt, or for those that have not started */
};

static inline uint32_t run_first(const struct run *run) {
    return run->last.task - (run->span - 1);
}

/* False, and does nothing, if the attempt cannot follow those that it has. */
bool run_add(struct run *run, const struct attempt_row *row);

/* One of its attempts. */
struct attempt_row run_row(const struct run *run, uint32_t task);

/* Writes those of its attempts, in place of any row that ends where they do. */
void run_write(struct store *store, const struct run *run, uint32_t first, uint32_t last);

/* For the row of a SELECT * that the cursor is on: its tasks, which costs little; or the whole run,
 * which lasts until the cursor moves. */
struct idrange run_peek(struct cursor cursor);
bool run_read(struct cursor *cursor, struct run *run);

/* The end of that: takes `span` and `figures`, once the caller has filled in `last`. */
bool run_read_span(struct cursor *cursor, struct run *run);

void run_free(struct run *run);
