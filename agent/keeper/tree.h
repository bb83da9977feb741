/* Finding a process's descendants, through /proc.
 *
 * A list is a snapshot: processes that run on may fork or exit while it is being made. A caller
 * that needs every one of them repeats its work until nothing is left to do. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"

/* Appends the pid_t of each direct child, whichever thread started it. Zombies are included. */
void tree_children(pid_t parent, struct buffer *pids);

/* Likewise for every descendant, parents before their children. */
void tree_descendants(pid_t ancestor, struct buffer *pids);

bool tree_lists(const struct buffer *pids, pid_t pid);

/* Signals each of the caller's descendants once. Those in the process group `group` get it at one
 * instant, so that none can fork past it or act on another's death. */
void tree_signal(pid_t group, int signal);

/* Whether the caller may not signal it: it has become another user's, as under sudo. */
bool tree_is_out_of_reach(pid_t pid);

/* Whether the caller has a child that it may signal. */
bool tree_has_child_in_reach(void);
