/* Another process's address space: what is mapped where, and what it holds. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"
#include "common/macros.h"

/* The smallest that any machine has. */
#define SPACE_PAGE (4 * KIB)

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    int protection;   /* PROT_READ and so on */
    const char *path; /* or a name such as "[stack]", or "" */

    /* Only if the space was opened in detail. */
    bool is_changed; /* it has pages that no file holds */
    bool is_secret;  /* a device's, or one that the program has kept out of cores */
};

struct space {
    pid_t thread; /* a living one, by which /proc knows the process */
    int memory;
    struct buffer text;
    struct buffer mappings; /* struct mapping, in order */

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

/* Appends a struct mapping for each in /proc's maps or smaps. Cuts up `text`, and points into it.
 */
void space_parse(char *text, struct buffer *mappings);

/* NULL unless the address is mapped with all of `protection`. */
const struct mapping *space_find(const struct space *space, uint64_t address, int protection);

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size);

/* Quick for neighbouring addresses. */
bool space_read_word(struct space *space, uint64_t address, uint64_t *word);
