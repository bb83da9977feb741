/* A thread that calls MPI, and the recording of its calls: as history while there is room for that,
 * and then as totals. */
#pragma once

#include "agent/probes/trace/journal.h"
#include "agent/probes/trace/sites.h"
#include "agent/probes/trace/spin.h"
#include "common/buffer.h"
#include "common/list.h"

enum {
    STRAND_PHASE_DEPTH = 32,
    STRAND_GUESTS = 7,
};

struct strand {
    uint32_t number; /* which passes to another thread once this one has ended */
    uint32_t tid;    /* 0 from then until it does */

    /* Its open call. A poll that found nothing stays open, for the next to join. */
    struct site *site; /* or NULL */
    bool is_inside;
    uint64_t count;
    int64_t entered;
    int64_t left;
    struct spin spin;
    struct list awaited; /* of operations */

    /* In a loop that polls from several sites, the others join that call too. They are counted
     * after it, as calls that took no time. */
    uint64_t misses; /* polls in a row that found nothing, from any site */
    struct guest {
        struct site *site;
        uint64_t count;
    } guests[STRAND_GUESTS];
    size_t guest_count;

    struct {
        const struct phase *phase;
        int64_t began;
    } phases[STRAND_PHASE_DEPTH];
    size_t depth; /* which may be more than that */

    struct buffer scratch;
};

/* For the calling thread. NULL if there are too many. */
RARE struct strand *strand_new(void);
void strand_retire(struct strand *strand);

void strand_enter(struct strand *strand, struct site *site, int64_t now) __attribute__((nonnull));
void strand_leave(struct strand *strand, bool is_fruitless, int64_t now);

/* Ends its open call, if it has one. */
void strand_settle(struct strand *strand);
RARE void strand_settle_all(void);

RARE void strand_end_history(const struct strand *last);

APART bool strand_prepare_slowly(const struct strand *strand);

/* Whose records the history has reached. */
extern const struct strand *strand_current;

/* Whether a short record of this strand's can be put at journal.at. If not, the history has ended.
 */
static inline bool strand_prepare(const struct strand *strand) {
    return (strand == strand_current && journal.at + TRACE_SHORT_ROOM <= journal.end) ||
           (!journal.is_full && strand_prepare_slowly(strand));
}
