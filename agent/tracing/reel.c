#include "agent/tracing/reel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "proto/model/limits.h"

struct piece {
    struct list_node in_reel;
    uint64_t start; /* in the stream */
    uint64_t end;
    const char *path; /* or NULL */
    uint64_t position;
    uint8_t bytes[];
};

static void splice_on(struct reel *reel, const void *bytes, size_t size, const char *path,
                      uint64_t position) {
    if (size == 0)
        return;
    uint64_t start = reel->outflow->size;
    struct piece *piece = must_allocate(1, sizeof *piece + (path ? 0 : size));
    *piece =
        (struct piece){.start = start, .end = start + size, .path = path, .position = position};
    if (!path)
        memcpy(piece->bytes, bytes, size);
    list_append(&reel->pieces, &piece->in_reel);

    size_t head = start < LIMIT_INLINE_OUTPUT ? MIN(size, LIMIT_INLINE_OUTPUT - start) : 0;
    outflow_grow(reel->outflow, piece->end, (ProtobufCBinaryData){head, (void *)bytes});
}

void reel_add_from(struct reel *reel, struct trace_block block, const void *content,
                   const char *path, uint64_t position) {
    if (reel->outflow->size == 0)
        splice_on(reel, &TRACE_HEAD, sizeof TRACE_HEAD, NULL, 0);
    splice_on(reel, &block, sizeof block, NULL, 0);
    splice_on(reel, content, block.size, path, position);
}

void reel_add(struct reel *reel, struct trace_block block, const void *content) {
    reel_add_from(reel, block, content, NULL, 0);
}

static ssize_t read_piece(const struct piece *piece, uint64_t offset, uint8_t *bytes, size_t size) {
    size = MIN(size, piece->end - offset);
    if (!piece->path) {
        memcpy(bytes, piece->bytes + (offset - piece->start), size);
        return (ssize_t)size;
    }
    int file = open(piece->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    off_t position = (off_t)(piece->position + offset - piece->start);
    ssize_t count = file < 0 ? -1 : pread(file, bytes, size, position);
    file_close(&file);
    return count;
}

ssize_t reel_read(const struct reel *reel, uint64_t offset, uint8_t *bytes, size_t size) {
    size_t done = 0;
    LIST_EACH (piece, &reel->pieces, struct piece, in_reel) {
        if (done == size || offset + done < piece->start)
            break;
        if (offset + done >= piece->end)
            continue;
        ssize_t count = read_piece(piece, offset + done, bytes + done, size - done);
        if (count <= 0)
            return count;
        done += (size_t)count;
    }
    return (ssize_t)done;
}

void reel_drop(struct reel *reel, uint64_t offset) {
    LIST_EACH (piece, &reel->pieces, struct piece, in_reel) {
        if (piece->end > offset)
            break;
        list_leave(&piece->in_reel);
        free(piece);
    }
}
