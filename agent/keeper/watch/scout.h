/* Noticing the programs in a keeper's tree that nobody announces: the children of a process that is
 * not followed, and what it execs.
 *
 * A wrapper is looked at within a millisecond or two, and then less often. Walking the tree is
 * skipped while nothing on the machine forks, and is kept to a small share of a core. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"

/* Zeroed, it is ready. */
struct scout {
    struct buffer sightings;
    int64_t started;
    int64_t next_look;
    int64_t next_walk; /* even if nothing seems to have forked */
    pid_t newest_pid;  /* on the machine, at the last walk */
    bool is_settled;   /* the last two walks found the same one */
    bool is_eager;
};

/* `is_eager` if the first process is expected to start another at once. */
void scout_begin(struct scout *scout, int64_t started, bool is_eager);
void scout_clear(struct scout *scout);

/* When scout_look is to be called, besides on each of the keeper's ticks. */
int64_t scout_deadline(const struct scout *scout);

/* Appends the pid_t of each process that is new, or runs a new program, if a look is due. */
void scout_look(struct scout *scout, int64_t now, struct buffer *newcomers);

/* The process is no newcomer until it runs another program. */
void scout_pass_over(struct scout *scout, pid_t pid);
