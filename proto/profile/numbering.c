#include "proto/profile/numbering.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    BLOCK_ENTRIES = 256
};

struct entry {
    uint64_t key;
    uint32_t number;
};

uint32_t numbering_find(const struct numbering *numbering, uint64_t key) {
    const struct entry *entry = INDEX_FIND(&numbering->by_key, key, struct entry, key);
    return entry ? entry->number : 0;
}

uint32_t numbering_add(struct numbering *numbering, uint64_t key) {
    uint32_t place = numbering->count++;
    if (place % BLOCK_ENTRIES == 0) {
        struct entry *block = must_allocate(BLOCK_ENTRIES, sizeof *block);
        MUST(buffer_append(&numbering->blocks, (void *)&block, sizeof(struct entry *)));
    }
    struct entry *entry = BUFFER_ITEMS(&numbering->blocks, struct entry *)[place / BLOCK_ENTRIES] +
                          place % BLOCK_ENTRIES;
    *entry = (struct entry){key, numbering->count};
    MUST(index_add(&numbering->by_key, &entry->key));
    return entry->number;
}

void numbering_free(struct numbering *numbering) {
    index_clear(&numbering->by_key);
    buffer_free_pointers(&numbering->blocks);
    numbering->count = 0;
}
