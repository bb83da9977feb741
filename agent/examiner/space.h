/* Another process's address space: what is mapped where, and what it holds. */
#pragma once

#include <sys/types.h>

#include "agent/keeper/maps.h"
#include "common/macros.h"

/* The smallest that any machine has. */
#define SPACE_PAGE (4 * KIB)

struct space {
    pid_t thread; /* a living one, by which /proc knows the process */
    int memory;
    struct maps maps;

    /* Words here are read from a copy. */
    uint64_t copied;
    const uint8_t *copy;
    size_t copy_size;

    uint64_t cached; /* the address of `page`, or 0 */
    uint8_t page[SPACE_PAGE];
};

/* `memory` is its /proc/PID/mem, and stays the caller's. One that has gone has no mappings. */
void space_open(struct space *space, pid_t thread, int memory, bool in_detail);
void space_close(struct space *space);

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size);

/* Quick for neighbouring addresses. */
bool space_read_word(struct space *space, uint64_t address, uint64_t *word);
