/* Reading tables. They were copied while their process ran, or may be followed by less history
 * than they speak of, so a row that makes no sense is passed over. */
#include <stdlib.h>

#include "common/macros.h"
#include "proto/model/trace_replay.h"

/* A thread that was between two polls is still at it, if it has been for this long. After a mere
 * burst of them it has more likely gone back to work. */
#define SPINNING INT64_C(200000000)

struct ending {
    struct replay *replay;
    struct buffer totals; /* of struct edition */
    struct buffer calls;  /* of struct trace_event: the pending ones */
};

struct edition {
    struct trace_total_row row;
    size_t order;
    bool is_addition; /* to the one before, which it otherwise replaces */
};

static const struct replay_block *last_of(const struct replay_block *blocks, size_t count,
                                          enum trace_block_kind kind) {
    static const struct replay_block empty;
    while (count-- > 0)
        if (blocks[count].head.kind == kind && !blocks[count].is_cut)
            return &blocks[count];
    return &empty;
}

/* ---- Totals */

static bool add_total(struct ending *ending, struct trace_total_row row, bool is_addition) {
    const struct replay *replay = ending->replay;
    const uint32_t keys[] = {
        [TRACE_TOTAL_CALLS] = replay->sites,   [TRACE_TOTAL_SENT] = replay->size,
        [TRACE_TOTAL_RECEIVED] = replay->size, [TRACE_TOTAL_SIZES] = 64,
        [TRACE_TOTAL_PHASE] = replay->phases,
    };
    struct edition edition = {row, ending->totals.size, is_addition};
    return row.measure >= COUNT_OF(keys) || row.key >= keys[row.measure] ||
           !replay_is_time(row.time) || buffer_append(&ending->totals, &edition, sizeof edition) ||
           fail_memory(replay->error);
}

static bool gather_totals(struct ending *ending, const struct replay_block *blocks, size_t count) {
    struct trace_total_row row;
    for (const struct replay_block *block = blocks; block < blocks + count; block++)
        for (size_t position = 0; block->head.kind == TRACE_BLOCK_TOTALS &&
                                  replay_row(block, &position, &row, sizeof row);)
            if (!add_total(ending, row, false))
                return false;
    return true;
}

static uint64_t subject_of(const struct edition *edition) {
    return (uint64_t)edition->row.measure << 32 | edition->row.key;
}

static int by_subject(const void *left, const void *right) {
    const struct edition *a = left;
    const struct edition *b = right;
    if (subject_of(a) != subject_of(b))
        return subject_of(a) < subject_of(b) ? -1 : 1;
    return ASCENDING(a->order, b->order);
}

static bool visit_totals(struct ending *ending) {
    struct edition *editions = BUFFER_ITEMS(&ending->totals, struct edition);
    size_t count = BUFFER_COUNT(&ending->totals, struct edition);
    if (count > 1)
        qsort(editions, count, sizeof *editions, by_subject);
    struct trace_event event = {.kind = TRACE_TOTAL, .time = ending->replay->latest};
    struct trace_total *total = &event.total;
    for (size_t i = 0; i < count; i++) {
        const struct trace_total_row *row = &editions[i].row;
        struct trace_total base = editions[i].is_addition ? *total : (struct trace_total){0};
        *total = (struct trace_total){row->measure, row->key, base.count + row->count,
                                      MIN(base.time + row->time, REPLAY_MAX_TIME),
                                      base.bytes + row->bytes};
        if (i + 1 < count && subject_of(&editions[i]) == subject_of(&editions[i + 1]))
            continue;
        if (!replay_visit(ending->replay, &event))
            return false;
        *total = (struct trace_total){0};
    }
    return true;
}

/* ---- Calls */

static bool add_call(struct ending *ending, uint32_t thread, struct trace_call call) {
    struct trace_event event = {.kind = TRACE_PENDING_CALL, .thread = thread, .call = call};
    return buffer_append(&ending->calls, &event, sizeof event) ||
           fail_memory(ending->replay->error);
}

/* A run of polls is left open in case another follows, so its row may be all that ends it. */
static bool settle_thread(struct ending *ending, const struct trace_thread_row *row) {
    struct replay *replay = ending->replay;
    struct replay_thread *thread = replay_thread(replay, row->thread);
    if (!thread || row->site >= replay->sites || !replay_is_time(row->entered) ||
        !replay_is_time(row->seen) || row->seen < row->entered)
        return true;
    bool is_historys = thread->is_inside && thread->time == row->entered;
    if (!replay->is_full && !is_historys)
        return true;
    replay->latest = MAX(replay->latest, row->seen);
    thread->is_inside = false;
    struct trace_call call = {is_historys ? thread->site : row->site, row->count, row->entered};
    if (row->is_inside || row->seen - row->entered >= SPINNING) {
        thread->is_waiting = true;
        return add_call(ending, row->thread, call);
    }
    if (is_historys) {
        call.count = MAX(call.count, 1);
        return replay_visit(replay,
                            &(struct trace_event){TRACE_LEAVE, row->thread, row->seen, {call}});
    }
    struct trace_total_row total = {TRACE_TOTAL_CALLS, row->site, row->count,
                                    row->seen - row->entered, 0};
    return row->count == 0 || add_total(ending, total, true);
}

static bool settle_threads(struct ending *ending, const struct replay_block *table) {
    struct trace_thread_row row;
    for (size_t position = 0; replay_row(table, &position, &row, sizeof row);)
        if (row.seen && !settle_thread(ending, &row))
            return false;
    struct buffer *threads = &ending->replay->threads;
    for (uint32_t i = 0; i < BUFFER_COUNT(threads, struct replay_thread); i++) {
        struct replay_thread *thread = &BUFFER_ITEMS(threads, struct replay_thread)[i];
        thread->is_waiting |= thread->is_inside;
        if (thread->is_inside &&
            !add_call(ending, i, (struct trace_call){thread->site, 1, thread->time}))
            return false;
    }
    return true;
}

static bool visit_calls(const struct ending *ending) {
    for (size_t i = 0; i < BUFFER_COUNT(&ending->calls, struct trace_event); i++) {
        struct trace_event *event = &BUFFER_ITEMS(&ending->calls, struct trace_event)[i];
        event->time = ending->replay->latest;
        if (!replay_visit(ending->replay, event))
            return false;
    }
    return true;
}

/* ---- Operations */

/* A probe lasts no longer than its call. */
static bool visit_pending(const struct replay *replay, uint32_t thread,
                          struct trace_operation operation, bool is_awaited) {
    struct trace_event event = {TRACE_PENDING, thread, replay->latest, .operation = operation};
    event.operation.is_awaited = is_awaited && replay_thread(replay, thread)->is_waiting;
    return (operation.action == TRACE_PROBE && !event.operation.is_awaited) ||
           replay_visit(replay, &event);
}

static bool visit_open(const struct replay *replay) {
    LIST_EACH (open, &replay->open, struct replay_operation, node)
        if (!visit_pending(replay, open->thread, open->operation,
                           replay_thread(replay, open->thread)->calls == open->call))
            return false;
    return true;
}

static bool visit_rows(const struct replay *replay, const struct replay_block *table) {
    struct trace_pending_row row;
    for (size_t position = 0; replay_row(table, &position, &row, sizeof row);) {
        struct trace_operation operation = {
            .number = row.number,
            .action = row.action,
            .site = row.site,
            .began = row.began,
            .communicator = row.communicator,
            .peer = row.peer,
            .tag = row.tag,
            .bytes = row.bytes,
            .is_synchronous = row.is_synchronous,
            .pattern = row.pattern,
            .sequence = row.sequence,
        };
        if (row.began && replay_is_sound(replay, &operation) && replay_thread(replay, row.thread) &&
            !visit_pending(replay, row.thread, operation, row.is_awaited))
            return false;
    }
    return true;
}

bool replay_ending(struct replay *replay, const struct replay_block *blocks, size_t count) {
    struct ending ending = {.replay = replay};
    bool done = (!replay->is_full || gather_totals(&ending, blocks, count)) &&
                settle_threads(&ending, last_of(blocks, count, TRACE_BLOCK_THREADS)) &&
                visit_totals(&ending) && visit_calls(&ending) &&
                (replay->is_full ? visit_rows(replay, last_of(blocks, count, TRACE_BLOCK_PENDING))
                                 : visit_open(replay));
    buffer_free(&ending.totals);
    buffer_free(&ending.calls);
    return done;
}
