/* Taking a task from the queue to a keeper. It waits for all that it needs, has its command
 * composed and adapted to whatever its job asks for, and is then described in a Start. */
#pragma once

#include "agent/task.h"

/* It stays queued if it has to wait: for its input, its files, a port or a keeper. If it cannot
 * start, it ends as having failed to. */
void start_task(struct task *task);

/* If the first in the queue is much like `running`, sends it to wait at that one's keeper. */
void start_successor(const struct task *running);
