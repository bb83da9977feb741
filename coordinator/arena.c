#include "coordinator/arena.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/memory.h"

#define PAGE_BYTES (4 * KIB)

static void *keep(struct arena *arena, void *block) {
    MUST(buffer_append(&arena->blocks, &block, sizeof block));
    return block;
}

void *arena_allocate(struct arena *arena, size_t size) {
    arena->size += size;
    if (size == 0 || size > PAGE_BYTES / 4)
        return keep(arena, must_allocate(1, size));
    size = roundup(size, _Alignof(max_align_t));
    if (arena->left < size) {
        arena->page = keep(arena, must_allocate(1, PAGE_BYTES));
        arena->left = PAGE_BYTES;
    }
    arena->left -= size;
    return arena->page + arena->left;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    return size ? memcpy(arena_allocate(arena, size), bytes, size) : NULL;
}

char *arena_text(struct arena *arena, const char *text) {
    return text ? arena_copy(arena, text, strlen(text) + 1) : NULL;
}

ProtobufCBinaryData arena_adopt(struct arena *arena, struct buffer *buffer) {
    assert(buffer->consumed == 0);
    ProtobufCBinaryData bytes = {buffer->size, keep(arena, buffer->data)};
    arena->size += buffer->size;
    *buffer = (struct buffer){0};
    return bytes;
}

void arena_free(struct arena *arena) {
    buffer_free_pointers(&arena->blocks);
    *arena = (struct arena){0};
}
