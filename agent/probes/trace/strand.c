#include "agent/probes/trace/strand.h"

#include <unistd.h>

#include "agent/probes/trace/operation.h"
#include "agent/probes/trace/phases.h"
#include "agent/probes/trace/stopwatch.h"
#include "agent/probes/trace/tracer.h"

enum {
    LOOPING = 64, /* misses, after which a poll from another site is taken for the same wait */
};

const struct strand *strand_current;

static struct strand *strands[JOURNAL_THREADS];
static uint32_t strand_count;

static void switch_to(const struct strand *strand) {
    journal.at = trace_put_thread(journal.at, strand->number, strand->tid);
    strand_current = journal.is_full ? NULL : strand;
}

static inline void put_moment(enum trace_kind kind, int64_t time, uint64_t number) {
    journal.at = trace_put_moment(journal.at, &journal.context, kind, time, number);
}

static void show(const struct strand *strand, int64_t now) {
    struct trace_thread_row *row = &journal.threads[strand->number];
    row->thread = strand->number;
    row->site = strand->site->number;
    row->entered = strand->entered;
    row->count = strand->count;
    row->is_inside = strand->is_inside;
    __atomic_store_n(&row->seen, now, __ATOMIC_RELEASE);
}

/* The history gets each open call so far, and the totals will get the rest of it. */
void strand_end_history(const struct strand *last) {
    int64_t now = stopwatch_read();
    for (uint32_t i = 0; i < strand_count; i++) {
        struct strand *strand = strands[i];
        phases_split(strand, now);
        journal.threads[i].seen = 0;
        if (!strand->site)
            continue;
        switch_to(strand);
        put_moment(TRACE_LEAVE, strand->is_inside ? now : strand->left, strand->count - 1);
        strand->count = 0;
        strand->entered = strand->left = now;
        show(strand, now);
    }
    journal.is_full = true;
    switch_to(last);
    put_moment(TRACE_FULL, now, journal.shortage);
    operation_show_all();
    journal_publish();
}

bool strand_prepare_slowly(const struct strand *strand) {
    size_t room = (size_t)2 * TRACE_SHORT_ROOM;
    if (journal.at + room > journal.end && !journal_extend(room))
        strand_end_history(strand);
    else if (strand != strand_current)
        switch_to(strand);
    return !journal.is_full;
}

struct strand *strand_new(void) {
    uint32_t number = 0;
    while (number < strand_count && strands[number]->tid)
        number++;
    if (number == strand_count) {
        if (number == JOURNAL_THREADS || !(strands[number] = tracer_allocate(1, sizeof **strands)))
            return NULL;
        strands[strand_count++]->number = number;
        strands[number]->tid = (uint32_t)gettid();
        if (journal.is_full && journal_can_spare(TRACE_SHORT_ROOM, JOURNAL_FOR_NAME))
            switch_to(strands[number]);
    }
    strands[number]->tid = (uint32_t)gettid();
    return strands[number];
}

void strand_retire(struct strand *strand) {
    strand_settle(strand);
    phases_end_all(strand);
    buffer_free(&strand->scratch);
    strand->tid = 0;
    strand_current = NULL;
}

static void add_to_totals(struct strand *strand) {
    sites_add_to_total(strand->site, (int64_t)strand->count, strand->left - strand->entered, 0);
    strand->count = 0;
    strand->is_inside = false;
    show(strand, strand->left);
}

static inline void open_call(struct strand *strand, struct site *site, int64_t now) {
    if (strand_prepare(strand))
        put_moment(TRACE_ENTER, now, site->number);
    strand->site = site;
    strand->entered = strand->left = now;
}

static inline void close_call(struct strand *strand) {
    if (strand_prepare(strand))
        put_moment(TRACE_LEAVE, strand->left, strand->count - 1);
    else
        add_to_totals(strand);
    strand->site = NULL;
}

void strand_settle(struct strand *strand) {
    if (!strand->site)
        return;
    if (strand->awaited.first)
        operation_stop_awaiting(strand);
    close_call(strand);
    while (strand->guest_count > 0) {
        struct guest guest = strand->guests[--strand->guest_count];
        open_call(strand, guest.site, strand->left);
        strand->count = guest.count;
        close_call(strand);
    }
}

void strand_settle_all(void) {
    for (uint32_t i = 0; i < strand_count; i++) {
        strand_settle(strands[i]);
        phases_end_all(strands[i]);
    }
}

/* The site's place among the guests, which may be a new one; or NULL if it cannot be one. */
static struct guest *find_guest(struct strand *strand, const struct site *site) {
    if (strand->misses < LOOPING || !site->has_missed)
        return NULL;
    size_t i = 0;
    while (i < strand->guest_count && strand->guests[i].site != site)
        i++;
    return i < STRAND_GUESTS ? &strand->guests[i] : NULL;
}

/* Counts the call as one more of the open one's polls, if it is. */
static bool join(struct strand *strand, struct site *site, int64_t now) {
    bool is_polling = strand->site && !strand->is_inside;
    struct guest *guest = is_polling && strand->site != site ? find_guest(strand, site) : NULL;
    if (!guest && !(is_polling && strand->site == site)) {
        strand->spin = (struct spin){.resumed = now};
        return false;
    }
    if (!spin_continues(&strand->spin, now, now - strand->left))
        return false;
    if (guest == &strand->guests[strand->guest_count])
        strand->guests[strand->guest_count++] = (struct guest){site, 0};
    ++*(guest ? &guest->count : &strand->count);
    return true;
}

void strand_enter(struct strand *strand, struct site *site, int64_t now) {
    bool has_joined = join(strand, site, now);
    if (!has_joined) {
        if (strand->site)
            strand_settle(strand);
        open_call(strand, site, now);
        strand->count = 1;
    }
    strand->is_inside = true;
    if (has_joined || journal.is_full)
        show(strand, MAX(now, strand->entered));
}

void strand_leave(struct strand *strand, bool is_fruitless, int64_t now) {
    strand->left = MAX(now, strand->entered);
    strand->is_inside = false;
    strand->misses = is_fruitless ? strand->misses + 1 : 0;
    if (is_fruitless) {
        strand->site->has_missed = true;
        show(strand, strand->left);
    } else {
        strand_settle(strand);
    }
}
