/* The agent's child processes: keepers, gdbservers and its other helpers.
 *
 * The agent is a subreaper, so a dead keeper's tree falls to it. It therefore reaps with
 * waitpid(-1), which rules out uv_spawn, and when a child has failed, it kills those that fell. */
#pragma once

#include <sys/types.h>
#include <uv.h>

#include "common/buffer.h"
#include "common/error.h"
#include "common/index.h"

/* Embed it, and keep it in place until `exited` has been called. */
struct child {
    uint64_t pid; /* 0 unless it is running or unreaped */
    void (*exited)(struct child *child, int wait_status);
};

struct children {
    struct index by_pid;
    struct buffer inherited; /* pid_t: children from before exec, such as a shell's `tee` */
    uv_signal_t on_child;
    size_t strays; /* killed, and not yet reaped */
    void (*swept)(struct children *children);
};

/* `swept` is called after each round of reaping that leaves no stray. */
void children_start(struct children *children, uv_loop_t *loop, void (*swept)(struct children *));
void children_stop(struct children *children);

static inline bool children_are_gone(const struct children *children) {
    return children->by_pid.count == 0 && children->strays == 0;
}

/* Runs arguments[0], a path, in its own session and with default signal handling. Its descriptor
 * i is the caller's descriptors[i], or /dev/null where that is -1. */
bool children_spawn(struct children *children, struct child *child, const char *const *arguments,
                    const int *descriptors, size_t descriptor_count, struct error *error);

/* Likewise, but descriptors[at] is set to one end of a new socket pair. Returns the other, or -1.
 */
int children_spawn_joined(struct children *children, struct child *child,
                          const char *const *arguments, int *descriptors, size_t descriptor_count,
                          size_t at, struct error *error);
