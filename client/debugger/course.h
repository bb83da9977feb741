/* The command in hand: whom it is for, what they have replied, and what it waits for. An engine has
 * one at a time. A command sends its orders, names a conclusion, and returns. */
#pragma once

#include "client/debugger/engine.h"
#include "client/debugger/syntax.h"
#include "client/pending/pending.h"

typedef void course_step(struct engine *engine);

/* Sends the orders for some values. See Order for `reach`. */
typedef void course_query(struct engine *engine, const struct idset *ids, uint32_t reach);

/* Zeroed, there is none. */
struct course {
    struct idset ids; /* that it is for */
    bool is_for_all;  /* and so for those that join later */
    bool is_confined; /* to tasks that were named, whatever the focus becomes */
    bool has_failed;
    bool is_aside; /* the driver's, so it leaves no history */
    bool is_own;   /* the engine's, and no command of the user's */
    char *argument;
    int32_t number;
    struct statement statement; /* if it is a script's, into whose text it points */

    /* Once all have replied, and the wait is over. It may name another, or wait anew. */
    course_step *conclude;
    course_step *sequel; /* for a conclusion that several commands share */
    course_query *query;
    uint32_t reach;
    struct answers replies;
    halter_stacks *stacks;
    struct pending *pending; /* it is awaited as a reply is */
    int64_t began;
    bool was_slow;

    struct idset awaited; /* to stop or to leave */
    bool awaits_farewells;
    bool awaits_first; /* there is no limit until one of them has stopped */
    int64_t patience;  /* from the last to do so */
    bool is_timed;     /* or from the start */
    int64_t last_sign;
};

/* One for the focus, in place of the last. */
void course_begin(struct engine *engine);
void course_confine(struct engine *engine, const struct idset *ids);

/* Sends an order to its tasks, and concludes when they have replied. Returns true. */
bool course_ask(struct engine *engine, Group__Order order, course_step *conclude);

/* Has it wait for those of its tasks that are running. */
void course_await(struct engine *engine, int64_t patience);

/* Concludes it if it is time, and returns when to look again. */
int64_t course_tend(struct engine *engine, int64_t now);

void course_clear(struct course *course);
