/* The mapped file that a process is traced into, laid out as trace_layout.h says.
 *
 * No page is touched before the disk has promised room for it, since that would be a SIGBUS. Room
 * is always held beyond the history's end, for the definitions that totals will need. */
#pragma once

#include "agent/probes/trace/hints.h"
#include "common/macros.h"
#include "proto/model/trace_layout.h"

enum {
    JOURNAL_THREADS = 1024,
    JOURNAL_PENDING = 1024,
    JOURNAL_PHASES = 256,
    JOURNAL_SITES = 2048,     /* with totals of their own */
    JOURNAL_FUNCTIONS = 1024, /* for the totals of the rest */
};

/* Who may use how much of the room that is left once the history has ended. */
enum journal_claim {
    JOURNAL_FOR_COMMUNICATOR = 96 << 10,
    JOURNAL_FOR_NAME = 192 << 10,
    JOURNAL_FOR_FUNCTION = 256 << 10,
};

struct journal {
    uint8_t *at;  /* where the next record goes */
    uint8_t *end; /* of the room for history */
    struct trace_context context;
    bool is_full;
    enum trace_shortage shortage;

    struct trace_thread_row *threads;
    struct trace_pending_row *pending;
    struct trace_total_row *sizes, *phases, *sites, *sent, *received;
    struct trace_block *history;
};

extern struct journal journal;

/* False, with a warning, if the process cannot be traced. */
bool journal_open(const char *path);

/* Makes room for `size` bytes of history, or else sets the shortage. */
bool journal_extend(size_t size);

/* False if there is no room for it. It never ends the history: the next call's record does. */
bool journal_define(const struct trace_event *event, enum journal_claim claim);

bool journal_can_spare(size_t size, enum journal_claim claim);

/* Lets readers see the records so far. */
static inline void journal_publish(void) {
    uint64_t size = (uint64_t)(journal.at - (uint8_t *)(journal.history + 1));
    __atomic_store_n(&journal.history->size, size, __ATOMIC_RELEASE);
}

static inline void journal_add(struct trace_total_row *row, enum trace_measure measure,
                               uint32_t key, int64_t count, int64_t time, int64_t bytes) {
    row->count += (uint64_t)count;
    row->time += time;
    row->bytes += (uint64_t)bytes;
    row->key = key;
    __atomic_store_n(&row->measure, measure, __ATOMIC_RELEASE);
}

/* Cuts off the unused room, which tells a reader that the file is finished. */
RARE void journal_close(void);
