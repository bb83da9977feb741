/* A set of task ids, as sorted runs: "0-15,20". Ten million consecutive ids cost eight bytes.
 *
 * A set has a step, the distance between neighbours in a run, so "0-9999998:2" is one run too. All
 * its members leave the same remainder when divided by the step. A zeroed set is empty, with a
 * step of 1. A set owns its memory until idset_free. Functions without an error argument return
 * false only when memory runs out. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "wire.pb-c.h"

struct idrange {
    uint32_t first;
    uint32_t last;
};

struct idset {
    struct buffer ranges; /* struct idrange, ascending, and never adjacent */
    uint32_t step;        /* 0 stands for 1 */
};

static inline uint32_t idset_step(const struct idset *set) {
    return set->step ? set->step : 1;
}

static inline bool idset_is_empty(const struct idset *set) {
    return set->ranges.size == 0;
}

static inline size_t idset_range_count(const struct idset *set) {
    return BUFFER_COUNT(&set->ranges, struct idrange);
}

uint64_t idset_count(const struct idset *set);
uint64_t idset_count_below(const struct idset *set, uint64_t id);
bool idset_contains(const struct idset *set, uint32_t id);

/* The least member that is at least `from`. False if there is none. */
bool idset_next(const struct idset *set, uint64_t from, uint32_t *id);

/* Both ends must keep to the set's step. */
bool idset_add(struct idset *set, uint32_t first, uint32_t last);

/* Adds the members of `other`. If they keep to the same step it costs no more than `other`, and the
 * part of `set` from the least of those onwards. Otherwise both are spelled out, to a step of 1. */
bool idset_unite(struct idset *set, const struct idset *other);

/* Removes and returns the least member of a set that has one. */
uint32_t idset_take(struct idset *set);

/* Moves the members of `from` that are in `wanted` (all, if NULL) to `to`, which must be empty or
 * have the step of `from`. */
bool idset_move(struct idset *from, const struct idset *wanted, struct idset *to);

/* Leaves out the members of `unwanted`. */
bool idset_remove(struct idset *set, const struct idset *unwanted);

/* How many pieces idset_move may cut out of `set`, which is what it costs. */
uint64_t idset_cuts(const struct idset *set, const struct idset *wanted);

/* These three fill a set that is empty, and leave it so if they fail. */
bool idset_copy(struct idset *copy, const struct idset *set);
bool idset_parse(struct idset *set, const char *text, struct error *error); /* "7,0-99:2" */
bool idset_from_wire(struct idset *set, const Wire__IdSet *wire, struct error *error);

/* For a set, or the work on one, that would pass LIMIT_RANGES. */
bool idset_fail_ranges(struct error *error);

/* A view, valid until the set changes. */
Wire__IdSet idset_to_wire(const struct idset *set);

/* Appends what idset_parse reads. */
bool idset_format(const struct idset *set, struct buffer *text);

void idset_free(struct idset *set);
