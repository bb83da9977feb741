#include "proto/model/idset.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "proto/model/limits.h"

static struct idrange *ranges(const struct idset *set) {
    return BUFFER_ITEMS(&set->ranges, struct idrange);
}

/* The position of the first run that ends at or after `id`. */
static size_t search(const struct idset *set, uint64_t id) {
    size_t low = 0;
    size_t high = idset_range_count(set);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges(set)[middle].last < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t idset_count_below(const struct idset *set, uint64_t id) {
    uint64_t count = 0;
    for (size_t i = 0; i < idset_range_count(set) && ranges(set)[i].first < id; i++)
        count += (MIN(ranges(set)[i].last, id - 1) - ranges(set)[i].first) / idset_step(set) + 1;
    return count;
}

uint64_t idset_count(const struct idset *set) {
    return idset_count_below(set, UINT64_MAX);
}

bool idset_contains(const struct idset *set, uint32_t id) {
    uint32_t next;
    return idset_next(set, id, &next) && next == id;
}

bool idset_next(const struct idset *set, uint64_t from, uint32_t *id) {
    size_t position = search(set, from);
    if (position == idset_range_count(set))
        return false;
    uint32_t first = ranges(set)[position].first;
    *id = from <= first ? first : (uint32_t)(first + roundup(from - first, idset_step(set)));
    return true;
}

bool idset_add(struct idset *set, uint32_t first, uint32_t last) {
    assert(first <= last);
    if (!buffer_reserve(&set->ranges, sizeof(struct idrange)))
        return false;
    uint32_t step = idset_step(set);
    struct idrange *runs = ranges(set);
    size_t count = idset_range_count(set);
    size_t begin = search(set, first < step ? 0 : first - step);
    size_t end = begin;
    for (; end < count && runs[end].first <= (uint64_t)last + step; end++) {
        first = MIN(first, runs[end].first);
        last = MAX(last, runs[end].last);
    }
    memmove(runs + begin + 1, runs + end, (count - end) * sizeof *runs);
    runs[begin] = (struct idrange){first, last};
    set->ranges.size = (count - (end - begin) + 1) * sizeof *runs;
    return true;
}

static bool unite_runs(struct idset *set, const struct idset *other) {
    size_t kept = search(set, ranges(other)->first) * sizeof(struct idrange);
    struct idset rest = {0};
    if (!buffer_reserve(&set->ranges, other->ranges.size + sizeof(struct idrange)) ||
        !buffer_append(&rest.ranges, set->ranges.data + kept, set->ranges.size - kept))
        return false;
    set->ranges.size = kept;
    for (size_t i = 0, j = 0; i < idset_range_count(&rest) || j < idset_range_count(other);) {
        bool is_own =
            j == idset_range_count(other) ||
            (i < idset_range_count(&rest) && ranges(&rest)[i].first < ranges(other)[j].first);
        struct idrange run = is_own ? ranges(&rest)[i++] : ranges(other)[j++];
        idset_add(set, run.first, run.last);
    }
    idset_free(&rest);
    return true;
}

static bool spell_out(struct idset *spelled, const struct idset *set) {
    if (idset_step(set) == 1)
        return idset_copy(spelled, set);
    uint32_t id;
    for (uint64_t from = 0; idset_next(set, from, &id); from = (uint64_t)id + 1)
        if (!idset_add(spelled, id, id))
            return false;
    return true;
}

bool idset_unite(struct idset *set, const struct idset *other) {
    if (idset_is_empty(other) || idset_is_empty(set))
        return idset_is_empty(other) || idset_copy(set, other);
    uint32_t step = idset_step(set);
    if (idset_step(other) == step && ranges(other)->first % step == ranges(set)->first % step)
        return unite_runs(set, other);
    struct idset own = {0};
    struct idset added = {0};
    bool united = spell_out(&own, set) && spell_out(&added, other) && unite_runs(&own, &added);
    idset_free(united ? set : &own);
    idset_free(&added);
    if (united)
        *set = own;
    return united;
}

uint32_t idset_take(struct idset *set) {
    assert(!idset_is_empty(set));
    struct idrange *run = ranges(set);
    uint32_t id = run->first;
    if (id == run->last)
        buffer_consume(&set->ranges, sizeof *run);
    else
        run->first += idset_step(set);
    return id;
}

/* Whether a run of `wanted` takes all of the members of `set` that it spans, or else none. */
static bool are_in_step(const struct idset *set, const struct idset *wanted) {
    return idset_step(set) % idset_step(wanted) == 0;
}

uint64_t idset_cuts(const struct idset *set, const struct idset *wanted) {
    return are_in_step(set, wanted) ? idset_range_count(wanted) : idset_count(wanted);
}

/* The end of the stretch of `set`, from `id`, that is all inside `wanted` or all outside it. */
static uint64_t stretch_end(const struct idset *set, const struct idset *wanted, uint32_t id,
                            bool *inside) {
    uint32_t next = id;
    bool any = !wanted || idset_next(wanted, id, &next);
    *inside = any && next == id;
    if (!wanted || !any)
        return UINT32_MAX;
    struct idrange run = ranges(wanted)[search(wanted, id)];
    if (run.first <= id && are_in_step(set, wanted))
        return run.last;
    return *inside ? id : next - 1;
}

bool idset_move(struct idset *from, const struct idset *wanted, struct idset *to) {
    uint32_t step = idset_step(from);
    assert(idset_is_empty(to) || idset_step(to) == step);
    struct idset kept = {.step = step};
    struct idset moved = {0};
    bool done = idset_copy(&moved, to);
    moved.step = step;

    uint32_t first;
    for (uint64_t next = 0; done && idset_next(from, next, &first);) {
        bool inside;
        uint64_t stretch = stretch_end(from, wanted, first, &inside);
        uint64_t end = MIN(stretch, ranges(from)[search(from, first)].last);
        done = idset_add(inside ? &moved : &kept, first, (uint32_t)(end - (end - first) % step));
        next = end + 1;
    }
    idset_free(done ? from : &kept);
    idset_free(done ? to : &moved);
    if (done) {
        *from = kept;
        *to = moved;
    }
    return done;
}

bool idset_remove(struct idset *set, const struct idset *unwanted) {
    struct idset removed = {0};
    bool done = idset_move(set, unwanted, &removed);
    idset_free(&removed);
    return done;
}

bool idset_copy(struct idset *copy, const struct idset *set) {
    copy->step = set->step;
    return buffer_append(&copy->ranges, set->ranges.data, set->ranges.size);
}

static bool parse_id(const char **cursor, uint32_t *id) {
    *cursor += strspn(*cursor, " ");
    if (!isdigit((unsigned char)**cursor))
        return false;
    char *end;
    unsigned long long value = strtoull(*cursor, &end, 10);
    *cursor = end + strspn(end, " ");
    *id = (uint32_t)value;
    return value <= UINT32_MAX;
}

static bool skip(const char **cursor, char expected) {
    bool found = **cursor == expected;
    *cursor += found;
    return found;
}

/* FIRST[-LAST[:STEP]] */
static bool parse_run(const char **cursor, struct idrange *run, uint32_t *step) {
    *step = 1;
    if (!parse_id(cursor, &run->first))
        return false;
    run->last = run->first;
    if (!skip(cursor, '-'))
        return true;
    return parse_id(cursor, &run->last) && (!skip(cursor, ':') || parse_id(cursor, step));
}

bool idset_fail_ranges(struct error *error) {
    return fail(error, ERROR_LIMIT, "a set of ids can have at most %d separate ranges",
                LIMIT_RANGES);
}

/* Leaves the runs as they were written: in any order, and perhaps overlapping. */
static bool parse_runs(struct idset *set, const char *text, struct error *error) {
    const char *cursor = text;
    bool alone = !strchr(text, ',');
    do {
        struct idrange run;
        uint32_t step;
        if (!parse_run(&cursor, &run, &step) || (*cursor && *cursor != ','))
            return fail(error, ERROR_INVALID,
                        "'%.200s' is not a set of ids such as 0-15,20 (each at most %" PRIu32 ")",
                        text, UINT32_MAX);
        if (run.first > run.last)
            return fail(error, ERROR_INVALID, "the range %" PRIu32 "-%" PRIu32 " runs backwards",
                        run.first, run.last);
        if (step == 0)
            return fail(error, ERROR_INVALID, "the step in '%.200s' must be at least 1", text);
        run.last -= (run.last - run.first) % step;

        /* A set has one step, so a stepped run among others is spelled out. */
        bool whole = alone || step == 1;
        set->step = alone ? step : 1;
        uint64_t pieces = whole ? 1 : (run.last - run.first) / step + 1;
        if (idset_range_count(set) + pieces > LIMIT_RANGES)
            return idset_fail_ranges(error);
        for (uint32_t i = 0; i < pieces; i++) {
            uint32_t id = run.first + i * step;
            if (!buffer_append(&set->ranges, whole ? &run : &(struct idrange){id, id}, sizeof run))
                return fail_memory(error);
        }
    } while (skip(&cursor, ','));
    return true;
}

static int compare_runs(const void *left, const void *right) {
    uint32_t a = ((const struct idrange *)left)->first;
    uint32_t b = ((const struct idrange *)right)->first;
    return ASCENDING(a, b);
}

bool idset_parse(struct idset *set, const char *text, struct error *error) {
    struct idset written = {0};
    bool done = parse_runs(&written, text, error);
    if (done && !idset_is_empty(&written))
        qsort(ranges(&written), idset_range_count(&written), sizeof(struct idrange), compare_runs);
    set->step = written.step;
    for (size_t i = 0; done && i < idset_range_count(&written); i++)
        done = idset_add(set, ranges(&written)[i].first, ranges(&written)[i].last) ||
               fail_memory(error);
    idset_free(&written);
    if (!done)
        idset_free(set);
    return done;
}

static bool is_well_formed(const Wire__IdSet *wire) {
    if (wire->step == 0 || wire->n_bounds % 2 != 0)
        return false;
    for (size_t i = 1; i < wire->n_bounds; i++) {
        uint64_t gap = i % 2 ? 0 : (uint64_t)wire->step + 1;
        if (wire->bounds[i] < wire->bounds[i - 1] + gap ||
            (wire->bounds[i] - wire->bounds[0]) % wire->step != 0)
            return false;
    }
    return true;
}

bool idset_from_wire(struct idset *set, const Wire__IdSet *wire, struct error *error) {
    if (!is_well_formed(wire))
        return fail(error, ERROR_PROTOCOL, "a set of ids is malformed");
    set->step = wire->step;
    return buffer_append(&set->ranges, wire->bounds, wire->n_bounds * sizeof *wire->bounds) ||
           fail_memory(error);
}

Wire__IdSet idset_to_wire(const struct idset *set) {
    Wire__IdSet wire = WIRE__ID_SET__INIT;
    wire.step = idset_step(set);
    wire.bounds = BUFFER_ITEMS(&set->ranges, uint32_t);
    wire.n_bounds = BUFFER_COUNT(&set->ranges, uint32_t);
    return wire;
}

bool idset_format(const struct idset *set, struct buffer *text) {
    bool done = buffer_format(text, "%s", "");
    for (size_t i = 0; done && i < idset_range_count(set); i++) {
        struct idrange run = ranges(set)[i];
        bool single = run.first == run.last;
        done = buffer_format(text, "%s%" PRIu32, i ? "," : "", run.first) &&
               (single || buffer_format(text, "-%" PRIu32, run.last)) &&
               (single || idset_step(set) == 1 || buffer_format(text, ":%" PRIu32, set->step));
    }
    return done;
}

void idset_free(struct idset *set) {
    buffer_free(&set->ranges);
    set->step = 0;
}
