/* Making a process, as fast as Linux allows.
 *
 * The child borrows the keeper's memory until it execs, as after vfork, so nothing is copied. The
 * keeper waits meanwhile. The caller must have signals blocked, with none caught or ignored, and
 * every descriptor above 2 set to close on exec. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

struct spawn_limit {
    int resource;
    struct rlimit value;
};

struct spawn {
    const char *path;
    char **arguments;
    char **environment;
    const char *directory;
    mode_t umask;
    const struct spawn_limit *limits;
    size_t limit_count;
    const cpu_set_t *cores; /* or NULL */
    int descriptors[3];     /* -1 leaves the keeper's own */
    const uint32_t *held;   /* further descriptors, and the numbers that it has them by */
    const uint32_t *wanted;
    size_t held_count;
    pid_t ptracer;   /* whose descendants may trace it in spite of Yama, or 0 */
    int line;        /* becomes RANK_DESCRIPTOR, unless it is 0 */
    bool is_sibling; /* it is the child of the keeper's parent, and so outside the keeper's tree */

    /* It is left seized, with PTRACE_O_TRACEEXEC, and in the stop that follows its exec. */
    bool traced;

    /* Unless it is traced, the keeper sleeps on past its exec, until it ends or 2 ms have passed. A
     * quick task then wakes the keeper once, and not for its exec, its output and each pipe too. */
    bool may_be_quick;
};

enum spawn_step {
    SPAWN_CLONE,
    SPAWN_TRACE,
    SPAWN_DIRECTORY,
    SPAWN_EXEC,
};

struct spawn_failure {
    enum spawn_step step;
    int cause; /* an errno */
};

/* Returns the pid, which also names its new process group, or else 0. A process that was killed
 * on the way counts as made, and is the caller's to reap. */
pid_t spawn_process(const struct spawn *spawn, struct spawn_failure *failure);
