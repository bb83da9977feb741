/* The cores that an agent may bind ranks to: those of its own affinity.
 *
 * Other agents on the machine, of any farm or user, would choose the same ones. So whoever takes a
 * core locks a byte of /dev/null for it, which everyone can, and which dies with them. */
#pragma once

#include "common/buffer.h"

/* A zeroed one is ready, and looks at the machine when it is first used. */
struct cores {
    struct buffer list; /* struct core, in the order in which they are taken */
    int locks;
};

size_t cores_count(struct cores *cores);

/* Fills an empty buffer with the uint32_t numbers of that many, or leaves it so if fewer are free.
 */
void cores_take(struct cores *cores, uint32_t count, struct buffer *taken);

/* Frees the buffer. */
void cores_give_back(struct cores *cores, struct buffer *taken);

void cores_free(struct cores *cores);
