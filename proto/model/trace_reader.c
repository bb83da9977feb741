#include "proto/model/trace_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "proto/model/trace_replay.h"

bool trace_has_signature(const void *bytes, size_t size) {
    size_t length = strlen(TRACE_SIGNATURE);
    return size >= length && memcmp(bytes, TRACE_SIGNATURE, length) == 0;
}

void trace_list_members(const struct trace_communicator *communicator, int32_t *ranks) {
    for (size_t i = 0; i < communicator->run_count; i++) {
        const struct trace_run *run = &communicator->runs[i];
        for (uint32_t j = 0; j < run->count; j++)
            *ranks++ = run->first + run->step * (int32_t)j;
    }
}

bool replay_damaged(const struct replay *replay, const uint8_t *at) {
    return fail(replay->error, ERROR_INVALID, "the trace is damaged at byte %td",
                at - replay->start);
}

bool replay_row(const struct replay_block *block, size_t *position, void *row, size_t size) {
    size_t stored = block->head.row_size;
    if (stored < sizeof(uint64_t) || block->head.size - *position < stored)
        return false;
    memcpy(memset(row, 0, size), block->bytes + *position, MIN(size, stored));
    *position += stored;
    return true;
}

static bool visit_process(struct replay *replay, const struct replay_block *block) {
    struct replay_fields fields = {block->bytes, block->bytes + block->head.size, false};
    struct trace_event event = {.kind = TRACE_PROCESS};
    struct trace_process *process = &event.process;
    process->rank = (uint32_t)replay_number(&fields, TRACE_MAX_RANKS);
    process->size = replay->size = (uint32_t)replay_number(&fields, TRACE_MAX_RANKS);
    process->pid = (uint32_t)replay_number(&fields, UINT32_MAX);
    process->clock = replay_number(&fields, UINT64_MAX);
    process->limit = replay_number(&fields, UINT64_MAX);
    process->host = replay_text(&fields);
    process->program = replay_text(&fields);
    process->library = replay_text(&fields);
    if (block->head.kind != TRACE_BLOCK_PROCESS || fields.is_damaged ||
        process->rank >= process->size)
        return replay_damaged(replay, block->bytes);
    return replay_visit(replay, &event);
}

static bool visit_clocks(struct replay *replay, const struct replay_block *block) {
    struct trace_event event = {.kind = TRACE_CLOCK};
    struct trace_clock *clock = &event.clock;
    for (size_t position = 0; replay_row(block, &position, clock, sizeof *clock);) {
        if (!replay_is_time(clock->time) || !replay_is_time(clock->error) ||
            clock->offset <= -REPLAY_MAX_TIME || clock->offset >= 2 * REPLAY_MAX_TIME)
            return replay_damaged(replay, block->bytes);
        event.time = clock->time;
        if (!replay_visit(replay, &event))
            return false;
    }
    return true;
}

static bool visit_blocks(struct replay *replay, const struct replay_block *blocks, size_t count) {
    if (blocks[0].is_cut)
        return true;
    if (!visit_process(replay, &blocks[0]))
        return false;
    for (size_t i = 1; i < count; i++)
        if (blocks[i].head.kind == TRACE_BLOCK_CLOCKS && !visit_clocks(replay, &blocks[i]))
            return false;
    for (size_t i = 1; i < count; i++)
        if (blocks[i].head.kind == TRACE_BLOCK_HISTORY && !replay_history(replay, &blocks[i]))
            return false;
    return replay_ending(replay, blocks, count);
}

/* `replay` is a fresh one. */
static bool read_process(struct replay replay, const struct replay_block *blocks, size_t count) {
    bool done = visit_blocks(&replay, blocks, count);
    index_clear(&replay.older);
    LIST_EACH (open, &replay.open, struct replay_operation, node)
        free(open);
    LIST_EACH (spare, &replay.spare, struct replay_operation, node)
        free(spare);
    buffer_free(&replay.threads);
    buffer_free(&replay.runs);
    return done;
}

static bool list_blocks(const uint8_t *at, const uint8_t *end, struct buffer *blocks) {
    struct replay_block block;
    while ((size_t)(end - at) >= sizeof block.head) {
        memcpy(&block.head, at, sizeof block.head);
        if (block.head.kind == TRACE_BLOCK_END)
            break;
        block.bytes = at + sizeof block.head;
        block.is_cut = block.head.size > (size_t)(end - block.bytes);
        if (block.is_cut)
            block.head.size = (size_t)(end - block.bytes);
        at = block.bytes + block.head.size;
        if (block.head.kind <= TRACE_BLOCK_HISTORY && !buffer_append(blocks, &block, sizeof block))
            return false;
    }
    return true;
}

static int by_process(const void *left, const void *right) {
    const struct replay_block *a = left;
    const struct replay_block *b = right;
    if (a->head.process != b->head.process)
        return a->head.process < b->head.process ? -1 : 1;
    return ASCENDING(a->bytes, b->bytes);
}

static bool check_head(const void *bytes, size_t size, struct error *error) {
    struct trace_head head = TRACE_HEAD;
    if (size > 0)
        memcpy(&head, bytes, MIN(size, sizeof head));
    if (!trace_has_signature(head.signature, sizeof head.signature))
        return fail(error, ERROR_INVALID, "it is not one of Halter's traces");
    if (head.version > TRACE_VERSION)
        return fail(error, ERROR_VERSION,
                    "the trace has format %" PRIu64 ", which takes a later release of Halter",
                    head.version);
    return true;
}

bool trace_read(const void *bytes, size_t size, trace_visitor *visit, void *context,
                struct error *error) {
    if (!check_head(bytes, size, error))
        return false;
    if (size <= sizeof(struct trace_head))
        return true;
    struct replay fresh = {.visit = visit, .visitor = context, .error = error, .start = bytes};
    struct buffer list = {0};
    bool done = list_blocks(fresh.start + sizeof(struct trace_head), fresh.start + size, &list) ||
                fail_memory(error);
    struct replay_block *blocks = BUFFER_ITEMS(&list, struct replay_block);
    size_t count = BUFFER_COUNT(&list, struct replay_block);
    if (count > 1)
        qsort(blocks, count, sizeof *blocks, by_process);
    for (size_t first = 0, next = 0; done && first < count; first = next) {
        while (next < count && blocks[next].head.process == blocks[first].head.process)
            next++;
        done = read_process(fresh, blocks + first, next - first);
    }
    buffer_free(&list);
    return done;
}
