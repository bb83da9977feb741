/* What a process has mapped where, as /proc's maps and smaps list it. */
#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include "common/buffer.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    int protection;   /* PROT_READ and so on */
    const char *path; /* or a name such as "[stack]", or "" */

    /* Only if they were read in detail. */
    bool is_changed; /* it has pages that no file holds */
    bool is_secret;  /* a device's, or one that the program has kept out of cores */
};

/* Zeroed, it has none. */
struct maps {
    struct buffer text;
    struct buffer mappings; /* struct mapping, in order */
};

/* Fills zeroed maps. A process that has gone has none. */
void maps_read(struct maps *maps, pid_t pid, bool in_detail);

/* Adds those that `text` lists. Cuts that up, and points into it. */
void maps_parse(struct maps *maps, char *text);

/* NULL unless the address is mapped with all of `protection`. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address, int protection);

void maps_free(struct maps *maps);
