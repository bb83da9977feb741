#include "agent/keeper/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/keeper/output/spool.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/state.h"

/* Of what is drained, this much stays on disk for output_ends_with: stdio's buffer is far smaller.
 */
#define KEPT (128 * KIB)
#define HOLE_ALIGNMENT (16 * KIB)

void output_init(struct output *output, const char *folder, Wire__Channel channel) {
    *output = (struct output){.folder = folder, .channel = channel, .spool = -1, .echo = ECHO_NONE};
}

void output_free(struct output *output) {
    output_end(output);
    buffer_free(&output->backlog);
    buffer_free(&output->head);
}

void output_begin(struct output *output, uint64_t assignment, uint64_t limit) {
    output->assignment = assignment;
    output->limit = limit;
    output->head.size = 0;
    output->size = output->reported = output->freed = 0;
    output->overflowed = false;
}

void output_end(struct output *output) {
    buffer_consume(&output->backlog, output->backlog.size);
    file_close(&output->spool);
    output->trouble = 0;
}

static const char *spool_path(const struct output *output, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/" SPOOL_NAME_FORMAT, output->folder, output->assignment,
             state_channel_name(output->channel));
    return path;
}

void output_remove_spool(const struct output *output) {
    char path[PATH_MAX];
    unlink(spool_path(output, path));
}

/* How many of `size` bytes at `offset` of the stream lie together, in the head or the ring. */
static size_t contiguous(uint64_t offset, size_t size) {
    if (offset < LIMIT_INLINE_OUTPUT)
        return MIN(size, LIMIT_INLINE_OUTPUT - offset);
    return MIN(size, SPOOL_CAPACITY - spool_position(offset));
}

static size_t write_spool(struct output *output, size_t size) {
    char path[PATH_MAX];
    if (output->spool < 0)
        output->spool = open(spool_path(output, path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    off_t position = (off_t)spool_position(output->size);
    ssize_t count =
        output->spool < 0 ? -1 : pwrite(output->spool, output->backlog.data, size, position);
    output->trouble = count < 0 ? errno : 0;
    return (size_t)MAX(count, 0);
}

/* Returns how many bytes from the front of the backlog it stored. */
static size_t store_piece(struct output *output, size_t most) {
    size_t size = contiguous(output->size, most);
    if (output->size < LIMIT_INLINE_OUTPUT) {
        MUST(buffer_append(&output->head, output->backlog.data, size));
        return size;
    }
    uint64_t room = output->freed + SPOOL_CAPACITY - output->size;
    return room > 0 ? write_spool(output, MIN(size, room)) : 0;
}

static size_t store(struct output *output, size_t most) {
    size_t stored = 0;
    for (size_t count; stored < most && (count = store_piece(output, most - stored)) > 0;) {
        buffer_consume(&output->backlog, count);
        output->size += count;
        stored += count;
    }
    return stored;
}

static bool flush_with_echo(struct output *output) {
    struct echo *echo = &output->echo;
    echo_pass(echo, &output->backlog);
    size_t stored =
        store(output, echo->is_cut ? 0 : MIN(echo->passed, output->limit - output->size));
    echo_settle(echo, &output->backlog, stored, output->size == output->limit);
    if (echo->is_cut)
        output->trouble = 0;
    return output->backlog.size == 0;
}

bool output_flush(struct output *output) {
    if (output->echo.descriptor >= 0)
        return flush_with_echo(output);
    if (output->backlog.size > output->limit - output->size) {
        output->backlog.size = output->limit - output->size;
        output->overflowed = true;
    }
    store(output, output->backlog.size);
    return output->backlog.size == 0;
}

void output_drain(struct output *output, uint64_t offset) {
    offset = MIN(offset, output->size);
    uint64_t end = offset > KEPT ? offset - KEPT - (offset - KEPT) % HOLE_ALIGNMENT : 0;
    while (output->freed < end) {
        size_t size = contiguous(output->freed, end - output->freed);
        if (output->freed >= LIMIT_INLINE_OUTPUT)
            fallocate(output->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)spool_position(output->freed), (off_t)size);
        output->freed += size;
    }
    output_flush(output);
}

bool output_ends_with(const struct output *output, const void *bytes, size_t size) {
    if (size > output->size)
        return false;
    for (size_t done = 0; done < size;) {
        uint8_t stored[4 * KIB];
        uint64_t offset = output->size - size + done;
        size_t count = contiguous(offset, MIN(size - done, sizeof stored));
        if (offset < LIMIT_INLINE_OUTPUT)
            memcpy(stored, output->head.data + offset, count);
        else if (pread(output->spool, stored, count, (off_t)spool_position(offset)) !=
                 (ssize_t)count)
            return false;
        if (memcmp(stored, (const uint8_t *)bytes + done, count) != 0)
            return false;
        done += count;
    }
    return true;
}

bool output_take_growth(struct output *output, Keeper__Growth *growth) {
    if (output->reported == output->size)
        return false;
    keeper__growth__init(growth);
    growth->channel = output->channel;
    growth->size = output->size;
    if (output->reported < output->head.size) {
        growth->head.data = output->head.data + output->reported;
        growth->head.len = output->head.size - output->reported;
    }
    output->reported = output->size;
    return true;
}
