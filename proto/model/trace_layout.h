/* The bytes of a trace, for those who write or carry them: a head, then blocks.
 *
 * A process maps its file and changes it in place: its tables are rewritten, and its last block,
 * the history, grows. An agent sends what is new as further blocks of a stream, in which rows
 * replace earlier ones. Numbers are little-endian. */
#pragma once

#include "common/macros.h"
#include "proto/model/trace.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a trace's blocks are plain structs");

struct trace_head {
    char signature[8];
    uint64_t version;
};

#define TRACE_HEAD ((struct trace_head){TRACE_SIGNATURE, TRACE_VERSION})

enum trace_block_kind {
    TRACE_BLOCK_END,     /* room that the process had not used yet */
    TRACE_BLOCK_PROCESS, /* the fields of a struct trace_process, perhaps padded with zeros */
    TRACE_BLOCK_CLOCKS,  /* rows of struct trace_clock */
    TRACE_BLOCK_TOTALS,  /* of trace_total_row, each replacing any with its measure and key */
    TRACE_BLOCK_THREADS, /* of trace_thread_row, replacing all earlier ones */
    TRACE_BLOCK_PENDING, /* of trace_pending_row, likewise */
    TRACE_BLOCK_HISTORY, /* whole records, which carry on from the process's last such block */
};

struct trace_block {
    uint16_t kind;
    uint16_t row_size; /* a later release's rows may be longer */
    uint32_t process;  /* counts from 0, in the order of their first blocks */
    uint64_t size;     /* of what follows */
};

/* In each table, a row that starts with 64 zero bits is not in use. */

struct trace_total_row {
    uint32_t measure;
    uint32_t key;
    uint64_t count;
    int64_t time;
    uint64_t bytes;
};

/* What the history cannot say of a thread: its call after FULL, and how often it has polled. */
struct trace_thread_row {
    int64_t seen; /* when it last entered or left a call */
    uint32_t thread;
    uint32_t site;
    int64_t entered; /* its latest call */
    uint64_t count;  /* of the calls that this stands for; 0 once it is over and accounted for */
    uint64_t is_inside;
};

/* An operation that is open, after FULL. */
struct trace_pending_row {
    int64_t began;
    uint64_t number;
    uint64_t bytes;
    uint64_t sequence;
    uint32_t site;
    uint32_t communicator;
    int32_t peer;
    int32_t tag;
    uint32_t thread; /* the last to begin or await it */
    uint8_t action;
    uint8_t pattern;
    uint8_t is_synchronous;
    uint8_t is_awaited;
};

static inline struct trace_pending_row trace_pending_row(const struct trace_operation *operation,
                                                         uint32_t thread) {
    return (struct trace_pending_row){
        .began = operation->began,
        .number = operation->number,
        .bytes = operation->bytes,
        .sequence = operation->sequence,
        .site = operation->site,
        .communicator = operation->communicator,
        .peer = operation->peer,
        .tag = operation->tag,
        .thread = thread,
        .action = (uint8_t)operation->action,
        .pattern = (uint8_t)operation->pattern,
        .is_synchronous = operation->is_synchronous,
        .is_awaited = operation->is_awaited,
    };
}

_Static_assert(sizeof(struct trace_block) == 16 && sizeof(struct trace_clock) == 24 &&
                   sizeof(struct trace_total_row) == 32 && sizeof(struct trace_thread_row) == 40 &&
                   sizeof(struct trace_pending_row) == 56,
               "these are stored, and docs/trace-format.md gives their fields");

/* The bytes of history that each process of a run may record, unless it is told otherwise. A report
 * holds all of them in memory, so they share an allowance. */
static inline uint64_t trace_usual_limit(uint32_t ranks) {
    return MAX(MIN(512 * MIB / ranks, 64 * MIB), MIB);
}

/* ---- Records: a byte for the kind and the size, and then fields. Those that are missing are 0.
 *
 * Records that a process has not yet published lie where another block would start. Their first
 * byte is 16 or more, so the kinds of blocks must stay below that. */

enum {
    TRACE_SIZE_BITS = 4,
    TRACE_LONG = 15, /* in place of a size, which then follows as a number */
    TRACE_NUMBER_ROOM = 10,
    TRACE_SHORT_ROOM = 128, /* enough for any record but a definition */
};

/* What a process's records are relative to. It starts zeroed. */
struct trace_context {
    int64_t time;
    uint64_t operations;
};

static inline uint8_t *trace_put(uint8_t *at, uint64_t number) {
    for (; __builtin_expect(number >= 0x80, false); number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

static inline uint8_t *trace_put_signed(uint8_t *at, int64_t number) {
    return trace_put(at, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static inline uint8_t *trace_put_time(uint8_t *at, struct trace_context *context, int64_t time) {
    uint64_t before = (uint64_t)context->time;
    context->time = time;
    return trace_put_signed(at, (int64_t)((uint64_t)time - before));
}

/* Finishes a record, whose fields start one byte in. Like those below, it returns the end. */
__attribute__((cold, noinline)) uint8_t *trace_seal(uint8_t *record, enum trace_kind kind,
                                                    uint8_t *end);

/* The same, and quicker for one that is short. */
static inline uint8_t *trace_seal_short(uint8_t *record, enum trace_kind kind, uint8_t *end) {
    if (end - record > TRACE_LONG)
        return trace_seal(record, kind, end);
    *record = (uint8_t)((kind << TRACE_SIZE_BITS) + (size_t)(end - record - 1));
    return end;
}

/* Likewise for one that has only numbers, of which it leaves out the last if they are 0. */
static inline uint8_t *trace_seal_numbers(uint8_t *record, enum trace_kind kind, uint8_t *end) {
    *record = (uint8_t)(kind << TRACE_SIZE_BITS);
    while (end[-1] == 0)
        end--;
    return trace_seal_short(record, kind, end);
}

/* ENTER, PHASE_BEGIN, PHASE_END and FULL; and LEAVE, whose number is its count less one. */
static inline uint8_t *trace_put_moment(uint8_t *record, struct trace_context *context,
                                        enum trace_kind kind, int64_t time, uint64_t number) {
    uint8_t *at = trace_put_time(record + 1, context, time);
    return trace_seal_short(record, kind, number ? trace_put(at, number) : at);
}

/* The records that follow are this thread's. */
static inline uint8_t *trace_put_thread(uint8_t *record, uint32_t thread, uint32_t tid) {
    return trace_seal_numbers(record, TRACE_THREAD, trace_put(trace_put(record + 1, thread), tid));
}

static inline uint8_t *trace_put_begin(uint8_t *record, struct trace_context *context,
                                       const struct trace_operation *operation) {
    context->operations++;
    uint8_t *at = trace_put(record + 1, operation->action << 1 | operation->is_synchronous);
    at = trace_put(at, operation->bytes);
    at = trace_put_signed(at, operation->peer);
    at = trace_put_signed(at, operation->tag);
    at = trace_put(at, operation->communicator);
    if (operation->action == TRACE_COLLECTIVE) {
        at = trace_put(at, operation->pattern);
        at = trace_put(at, operation->sequence);
        at = trace_put(at, operation->received);
    }
    return trace_seal_numbers(record, TRACE_BEGIN, at);
}

static inline uint8_t *trace_put_await(uint8_t *record, const struct trace_context *context,
                                       uint64_t number) {
    uint8_t *at = trace_put(record + 1, context->operations - 1 - number);
    return trace_seal_numbers(record, TRACE_AWAIT, at);
}

/* Whether what was really moved may differ from what was asked for. */
static inline bool trace_has_result(const struct trace_operation *operation) {
    return operation->outcome == TRACE_COMPLETED && operation->action != TRACE_SEND &&
           operation->action != TRACE_COLLECTIVE;
}

/* Unless it is amended, the operation keeps the bytes, peer and tag of its BEGIN. */
static inline uint8_t *trace_put_done(uint8_t *record, const struct trace_context *context,
                                      const struct trace_operation *operation, bool is_amended) {
    uint8_t *at = trace_put(record + 1, context->operations - 1 - operation->number);
    at = trace_put(at, operation->outcome << 1 | is_amended);
    if (is_amended) {
        at = trace_put(at, operation->bytes);
        at = trace_put_signed(trace_put_signed(at, operation->peer), operation->tag);
    }
    return trace_seal_numbers(record, TRACE_DONE, at);
}

/* The record of a MODULE, SITE, COMMUNICATOR or PHASE, or the content of a PROCESS block, and the
 * most room that it could take. These allocate nothing. */
size_t trace_definition_room(const struct trace_event *event);
uint8_t *trace_put_definition(uint8_t *record, const struct trace_event *event);
