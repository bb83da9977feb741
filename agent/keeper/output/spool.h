/* Where an attempt's output waits on the agent's machine until the coordinator has stored it.
 *
 * The first LIMIT_INLINE_OUTPUT bytes of a stream reach the agent inside messages, so most tasks
 * never touch the disk. The keeper writes the rest to a file that it uses as a ring. It stays
 * within SPOOL_CAPACITY of what the agent has called drained, and leaves the task blocked on its
 * pipe until there is room. It punches out what has been drained, so the file takes only the space
 * of what is waiting. The agent reads the file, and removes it. */
#pragma once

#include <inttypes.h>

#include "proto/model/limits.h"

#define SPOOL_CAPACITY (64 * MIB)

/* Within the agent's folder: the assignment, then the channel's name. */
#define SPOOL_NAME_FORMAT "%" PRIu64 ".%s"

/* Where in the file the byte at `offset` of the stream lies. */
static inline uint64_t spool_position(uint64_t offset) {
    return (offset - LIMIT_INLINE_OUTPUT) % SPOOL_CAPACITY;
}
