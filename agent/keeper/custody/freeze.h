/* Stopping a keeper's whole tree, and later continuing just those processes that it stopped. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/buffer.h"

/* Zeroed, it is ready. */
struct freeze {
    struct buffer stopped; /* pid_t */
};

/* Stops whatever runs, and returns whether anything did. A fork may slip past one sweep, so they
 * are repeated. `debugger` is a process outside the tree to stop along with it, or 0. */
bool freeze_sweep(struct freeze *freeze, pid_t debugger);

/* Continues them, but for `spared`, and for those that the debugger traces: it is told of their
 * stops, and it is for its user to go on. Either may be 0. */
void freeze_thaw(struct freeze *freeze, pid_t debugger, pid_t spared);

/* Forgets them, once they are dead. */
void freeze_clear(struct freeze *freeze);
