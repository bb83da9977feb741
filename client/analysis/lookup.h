/* Finds an index by a key of two numbers, and grows and searches arrays: what everything here
 * that counts or matches is made of. A zeroed lookup is empty. */
#pragma once

#include "client/analysis/timeline.h"
#include "common/buffer.h"
#include "common/macros.h"
#include "common/memory.h"

struct lookup {
    struct lookup_slot *slots;
    size_t count;
    unsigned bits; /* of a position among the slots */
};

/* TIMELINE_NONE if there is none. */
uint32_t lookup_find(const struct lookup *lookup, uint64_t high, uint64_t low);

/* Where the key's index is kept, until the next key is added. A new key's is TIMELINE_NONE. */
uint32_t *lookup_place(struct lookup *lookup, uint64_t high, uint64_t low);

/* The same for a key that is text. */
uint32_t *lookup_place_text(struct lookup *lookup, const void *text, size_t size);

/* The item of an array that a key's place refers to. For a new key, `initial` is added first. */
void *lookup_item(uint32_t *place, struct buffer *items, const void *initial, size_t size)
    __attribute__((returns_nonnull));

void lookup_free(struct lookup *lookup);

static inline uint64_t lookup_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

/* Adds an item to an array, for the caller to fill. It is quick enough for every call in a trace.
 */
#define PUSH(buffer, type) ((type *)lookup_push((buffer), sizeof(type)))

static inline void *lookup_push(struct buffer *buffer, size_t size) {
    if (!buffer->data || buffer->capacity - buffer->size < size)
        MUST(buffer_reserve(buffer, size));
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

/* Bisects from `first` up to `end` for the first `index` at which `is_before` no longer holds. It
 * gives `end` if there is none, where bsearch would give nothing. */
#define SEEK(index, first, end, is_before)                                                         \
    ({                                                                                             \
        __typeof__((end) + 0) seek_low = (first);                                                  \
        for (__typeof__(seek_low) seek_high = (end); seek_low < seek_high;) {                      \
            __typeof__(seek_low)(index) = seek_low + (seek_high - seek_low) / 2;                   \
            if (is_before)                                                                         \
                seek_low = (index) + 1;                                                            \
            else                                                                                   \
                seek_high = (index);                                                               \
        }                                                                                          \
        seek_low;                                                                                  \
    })
