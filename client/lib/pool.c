#include "client/lib/pool.h"

#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "proto/model/bytes.h"

void *pool_allocate(struct pool *pool, size_t count, size_t size) {
    void *block = calloc(MAX(count, 1), size);
    if (block && buffer_append(&pool->blocks, (void *)&block, sizeof block))
        return block;
    free(block);
    pool->failed = true;
    return NULL;
}

const char *pool_text(struct pool *pool, ProtobufCBinaryData bytes) {
    char *text = bytes.len ? pool_allocate(pool, bytes.len + 1, 1) : NULL;
    return text ? memcpy(text, bytes.data, bytes.len) : NULL;
}

const char *pool_ids(struct pool *pool, const struct idset *ids) {
    struct buffer formatted = {0};
    pool->failed |= !idset_format(ids, &formatted);
    const char *text = pool_text(pool, bytes_in(&formatted));
    buffer_free(&formatted);
    return text;
}

void pool_free(struct pool *pool) {
    buffer_free_pointers(&pool->blocks);
}
