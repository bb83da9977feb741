#include "client/picture/shelf.h"

#include <stdlib.h>

#include "client/picture/sheet.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    BLOCK = 64
};

struct shelf_block {
    struct window extent;
    double weight;
};

struct candidate {
    double weight;
    size_t item;
};

/* The weightiest so far, with the lightest of them first. */
struct heap {
    struct candidate *candidates;
    size_t count, limit;
};

static size_t block_count(const struct shelf *shelf) {
    return howmany(shelf->count, BLOCK);
}

static size_t block_end(const struct shelf *shelf, size_t block) {
    return MIN(shelf->count, (block + 1) * BLOCK);
}

static double chance_of(size_t item) {
    return (double)(sheet_mix(item) >> 11) * 0x1p-53;
}

/* The random part also breaks ties, which would otherwise let no block be passed over. */
static double weigh(const struct shelf *shelf, size_t item, struct window when) {
    return chance_of(item) + (shelf->is_sampled ? 0 : (double)(when.end - when.start));
}

static bool is_in(struct window when, struct window window) {
    return when.start < window.end && (when.end > window.start || when.start >= window.start);
}

static bool may_hold(const struct shelf_block *block, struct window window) {
    return block->extent.start < window.end && block->extent.end >= window.start;
}

static bool is_within(const struct shelf_block *block, struct window window) {
    return block->extent.start >= window.start && block->extent.end < window.end;
}

void shelf_fill(struct shelf *shelf) {
    shelf->blocks = must_allocate(block_count(shelf) + 1, sizeof *shelf->blocks);
    for (size_t i = 0; i < block_count(shelf); i++) {
        struct shelf_block block = {{INT64_MAX, INT64_MIN}, 0};
        for (size_t item = i * BLOCK; item < block_end(shelf, i); item++) {
            struct window when = shelf->when(shelf->context, item);
            double weight = weigh(shelf, item, when);
            block.extent.start = MIN(block.extent.start, when.start);
            block.extent.end = MAX(block.extent.end, when.end);
            block.weight = MAX(block.weight, weight);
        }
        shelf->blocks[i] = block;
    }
}

void shelf_free(struct shelf *shelf) {
    free(shelf->blocks);
    shelf->blocks = NULL;
}

void shelf_visit(const struct shelf *shelf, struct window window,
                 void (*visit)(void *data, size_t item, struct window when), void *data) {
    for (size_t i = 0; i < block_count(shelf); i++) {
        if (!may_hold(&shelf->blocks[i], window))
            continue;
        for (size_t item = i * BLOCK; item < block_end(shelf, i); item++) {
            struct window when = shelf->when(shelf->context, item);
            if (is_in(when, window))
                visit(data, item, when);
        }
    }
}

/* Puts a candidate in place of the lightest. */
static void sink(struct heap *heap, struct candidate candidate) {
    struct candidate *all = heap->candidates;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && all[child + 1].weight < all[child].weight)
            child++;
        if (candidate.weight <= all[child].weight)
            break;
        all[at] = all[child];
    }
    all[at] = candidate;
}

static void offer(struct heap *heap, struct candidate candidate) {
    struct candidate *all = heap->candidates;
    if (heap->count == heap->limit) {
        if (candidate.weight > all[0].weight)
            sink(heap, candidate);
        return;
    }
    size_t at = heap->count++;
    for (; at > 0 && candidate.weight < all[(at - 1) / 2].weight; at = (at - 1) / 2)
        all[at] = all[(at - 1) / 2];
    all[at] = candidate;
}

/* A weight that at least `limit` things in the window have, since as many whole blocks do. */
static double find_floor(const struct shelf *shelf, struct window window, struct heap *heap) {
    for (size_t i = 0; i < block_count(shelf); i++)
        if (is_within(&shelf->blocks[i], window))
            offer(heap, (struct candidate){shelf->blocks[i].weight, i});
    double floor = heap->count == heap->limit ? heap->candidates[0].weight : 0;
    heap->count = 0;
    return floor;
}

/* For a sampled block that is all in the window. To find a message's times takes two reads from far
 * off in memory, and they are not needed. */
static void offer_by_chance(const struct shelf *shelf, size_t block, double floor,
                            struct heap *heap) {
    for (size_t item = block * BLOCK; item < block_end(shelf, block); item++)
        if (chance_of(item) >= floor)
            offer(heap, (struct candidate){chance_of(item), item});
}

uint64_t shelf_choose(const struct shelf *shelf, struct window window, size_t limit,
                      struct buffer *items) {
    struct heap heap = {.limit = MAX(1, MIN(limit, shelf->count))};
    heap.candidates = must_allocate(heap.limit, sizeof *heap.candidates);
    double floor = find_floor(shelf, window, &heap);
    uint64_t total = 0;
    for (size_t i = 0; i < block_count(shelf); i++) {
        const struct shelf_block *block = &shelf->blocks[i];
        if (!may_hold(block, window))
            continue;
        if (is_within(block, window) && (block->weight < floor || shelf->is_sampled)) {
            total += block_end(shelf, i) - i * BLOCK;
            if (block->weight >= floor)
                offer_by_chance(shelf, i, floor, &heap);
            continue;
        }
        for (size_t item = i * BLOCK; item < block_end(shelf, i); item++) {
            struct window when = shelf->when(shelf->context, item);
            if (!is_in(when, window))
                continue;
            total++;
            double weight = weigh(shelf, item, when);
            if (weight >= floor)
                offer(&heap, (struct candidate){weight, item});
        }
    }

    size_t *chosen = (size_t *)(void *)buffer_reserve(items, heap.limit * sizeof *chosen);
    MUST(chosen);
    items->size += heap.count * sizeof *chosen;
    while (heap.count > 0) {
        chosen[--heap.count] = heap.candidates[0].item;
        sink(&heap, heap.candidates[heap.count]);
    }
    free(heap.candidates);
    return total;
}
