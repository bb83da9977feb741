#include "client/analysis/profile/flame.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/profile/weights.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/profile/numbering.h"

/* Boxes are numbered from 1. Box 0 stands beneath the programs. */
struct box {
    struct flame flame;
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    double own_idle;
};

static uint32_t find_box(struct box *boxes, struct numbering *numbering, uint32_t parent,
                         const struct profile_function *function) {
    uint64_t key = (uint64_t)parent << 32 | function->number;
    uint32_t number = numbering_find(numbering, key);
    if (!number) {
        number = numbering_add(numbering, key);
        boxes[number].parent = parent;
        boxes[number].flame.function = function;
        boxes[number].flame.depth = parent ? boxes[parent].flame.depth + 1 : 0;
    }
    return number;
}

static int compare_names(const void *first, const void *second, void *context) {
    const struct box *boxes = context;
    return strcmp(boxes[*(const uint32_t *)first].flame.function->name,
                  boxes[*(const uint32_t *)second].flame.function->name);
}

static void link_siblings(struct box *boxes, uint32_t count) {
    uint32_t *order = must_allocate(count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i + 1;
    qsort_r(order, count, sizeof *order, compare_names, boxes);
    for (uint32_t i = count; i-- > 0;) {
        struct box *parent = &boxes[boxes[order[i]].parent];
        boxes[order[i]].next_sibling = parent->first_child;
        parent->first_child = order[i];
    }
    free(order);
}

/* The caller frees them. */
static struct box *make_boxes(const struct profile *profile, struct profile_scope scope) {
    struct profile_call *const *calls = BUFFER_ITEMS(&profile->calls, struct profile_call *);
    size_t count = BUFFER_COUNT(&profile->calls, struct profile_call *);
    struct weights weights;
    weights_init(&weights, count);
    BUFFER_EACH (track, &profile->tracks, const struct profile_track)
        weights_add_track(&weights, track, scope);

    struct box *boxes = must_allocate(count + 1, sizeof *boxes);
    uint32_t *box_of = must_allocate(count + 1, sizeof *box_of);
    struct numbering numbering = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t parent = calls[i]->caller ? box_of[calls[i]->caller->number] : 0;
        box_of[i] = find_box(boxes, &numbering, parent, calls[i]->function);
        boxes[box_of[i]].flame.self += weights_sum(weights.all[i].kinds);
        boxes[box_of[i]].own_idle += weights.all[i].kinds[PROFILE_IDLE];
    }
    for (size_t i = count; i-- > 0;) {
        struct box *box = &boxes[box_of[i]];
        double seconds = weights_sum(weights.all[i].kinds);
        box->flame.seconds += seconds;
        for (int kind = 0; kind < PROFILE_KINDS; kind++)
            box->flame.kinds[kind] += weights.all[i].kinds[kind];
        if (calls[i]->caller)
            weights_add(&weights, calls[i]->caller->number, &weights.all[i]);
        else
            boxes->flame.seconds += seconds;
    }
    link_siblings(boxes, numbering.count);
    numbering_free(&numbering);
    free(box_of);
    weights_free(&weights);
    return boxes;
}

/* Depth first, without entering this one unless `goes_in`. 0 follows the last. */
static uint32_t next_box(const struct box *boxes, uint32_t number, bool goes_in) {
    if (goes_in && boxes[number].first_child)
        return boxes[number].first_child;
    while (number && !boxes[number].next_sibling)
        number = boxes[number].parent;
    return boxes[number].next_sibling;
}

double flame_build(const struct profile *profile, struct profile_scope scope, double least_share,
                   struct buffer *flames) {
    struct box *boxes = make_boxes(profile, scope);
    double whole = boxes->flame.seconds;
    bool is_shown = true;
    for (uint32_t number = 0; (number = next_box(boxes, number, is_shown));) {
        struct flame *flame = &boxes[number].flame;
        is_shown = flame->seconds > 0 && flame->seconds >= least_share * whole;
        if (is_shown)
            MUST(buffer_append(flames, flame, sizeof *flame));
    }
    free(boxes);
    return whole;
}

/* ---- Folded stacks */

static void append_name(struct buffer *path, const char *name) {
    size_t start = path->size;
    MUST(buffer_append(path, name, strlen(name)));
    for (size_t i = start; i < path->size; i++)
        if (path->data[i] == ';' || iscntrl(path->data[i]))
            path->data[i] = '_';
}

static void write_stack(const char *root, const struct buffer *path, double seconds, FILE *out) {
    double microseconds = seconds * SECOND;
    if (microseconds >= 0.5)
        fprintf(out, "%s%.*s %.0f\n", root, (int)path->size, (const char *)path->data,
                microseconds);
}

void flame_write_folded(const struct profile *profile, FILE *out) {
    struct box *boxes = make_boxes(profile, PROFILE_WHOLE);
    size_t *ends = must_allocate(BUFFER_COUNT(&profile->calls, void *) + 1, sizeof *ends);
    struct buffer path = {0};
    for (uint32_t number = 0; (number = next_box(boxes, number, true));) {
        const struct box *box = &boxes[number];
        path.size = ends[box->parent];
        MUST(buffer_append(&path, ";", box->parent ? 1 : 0));
        append_name(&path, box->flame.function->name);
        ends[number] = path.size;
        write_stack("", &path, box->flame.self, out);
        write_stack("[idle];", &path, box->own_idle, out);
    }
    buffer_free(&path);
    free(ends);
    free(boxes);
}
