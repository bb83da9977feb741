/* A profile's metrics, functions, lines and stacks. */
#include <stdlib.h>

#include "client/analysis/profile/flame.h"
#include "client/analysis/profile/hotspots.h"
#include "client/analysis/profile/metrics.h"
#include "client/picture/layer.h"
#include "common/macros.h"
#include "common/memory.h"

#define NANOSECONDS 1e9
#define THINNEST_BOX 0.0005

/* The most that any task has, as they all cover the same time. */
static size_t count_slices(const struct scene *scene) {
    const struct buffer *tracks = scene->profile ? &scene->profile->tracks : &(struct buffer){0};
    size_t most = 0;
    BUFFER_EACH (track, tracks, const struct profile_track)
        most = MAX(most, BUFFER_COUNT(&track->slices, struct profile_slice));
    return most;
}

/* ---- Each metric's least, mean and most across the tasks, as three rows */

static void reduce_metrics(const struct scene *scene, struct sheet *sheet) {
    sheet_shape(sheet, metric_names, METRICS, 3);
    struct profile_scope scope = scene_scope(scene, sheet->window);
    size_t count = MIN(sheet->column_count, (size_t)(scope.to - scope.from));
    struct metrics_bin *bins = must_allocate(count, sizeof *bins);
    metrics_over_time(scene->profile, scope, bins, count);
    for (size_t metric = 0; metric < METRICS; metric++)
        for (size_t column = 0; column < sheet->column_count; column++) {
            const struct metrics_bin *bin = &bins[column * count / sheet->column_count];
            sheet_row(sheet, metric, 0)[column] = (float)bin->values[metric].least;
            sheet_row(sheet, metric, 1)[column] = (float)bin->values[metric].mean;
            sheet_row(sheet, metric, 2)[column] = (float)bin->values[metric].most;
        }
    free(bins);
}

const struct layer layer_metrics = {
    .name = "metrics",
    .shape = SHAPE_GRID,
    .count = count_slices,
    .reduce = reduce_metrics,
    .is_quick = true,
    .room = 1,
};

/* ---- Time by function, by line and by stack. The kinds are of a function's or a line's own time,
 * and of all of a box's. A box is known by a digest of its stack, and a root's parent is 0. */

enum {
    FUNCTIONS,
    LINES,
    BOXES,
};

static const struct table hotspot_tables[] = {
    [FUNCTIONS] = {"functions", 1, {"function", "total", "compute", "mpi", "io", "waiting"}},
    [LINES] = {"lines", 1, {"line", "total", "compute", "mpi", "io", "waiting"}},
    [BOXES] = {"boxes", 3, {"box", "parent", "function", "compute", "mpi", "io", "waiting"}},
    {0},
};

#define KINDS(seconds)                                                                             \
    NANOSECONDS *(seconds)[PROFILE_COMPUTE], NANOSECONDS *(seconds)[PROFILE_MPI],                  \
        NANOSECONDS *(seconds)[PROFILE_IO], NANOSECONDS *(seconds)[PROFILE_WAITING]

static void add_hotspots(const struct buffer *hotspots, size_t table, struct sheet *sheet) {
    BUFFER_EACH (spot, hotspots, const struct hotspot)
        SHEET_ADD(sheet, table, spot->line ? spot->line->number : spot->function->number,
                  NANOSECONDS * spot->total.sum, KINDS(spot->self_kinds));
}

static void add_boxes(const struct buffer *flames, struct sheet *sheet) {
    size_t count = BUFFER_COUNT(flames, struct flame);
    uint64_t *stack = must_allocate(count + 1, sizeof *stack);
    for (size_t i = 0; i < count; i++) {
        const struct flame *flame = &BUFFER_ITEMS(flames, struct flame)[i];
        uint64_t parent = stack[flame->depth];
        uint64_t box = sheet_mix(parent + flame->function->number) >> 11; /* exact as a double */
        stack[flame->depth + 1] = box;
        SHEET_ADD(sheet, BOXES, (double)box, (double)parent, flame->function->number,
                  KINDS(flame->kinds));
    }
    free(stack);
}

static void add_scope(const struct profile *profile, struct profile_scope scope,
                      struct sheet *sheet) {
    struct hotspots hotspots = {0};
    hotspots_find(&hotspots, profile, scope);
    add_hotspots(&hotspots.functions, FUNCTIONS, sheet);
    add_hotspots(&hotspots.lines, LINES, sheet);
    hotspots_free(&hotspots);

    struct buffer flames = {0};
    flame_build(profile, scope, THINNEST_BOX, &flames);
    add_boxes(&flames, sheet);
    buffer_free(&flames);
}

static void reduce_hotspots(const struct scene *scene, struct sheet *sheet) {
    add_scope(scene->profile, scene_scope(scene, sheet->window), sheet);
}

/* A program runs before its trace begins, and after it ends. */
static void reduce_whole_hotspots(const struct scene *scene, struct sheet *sheet) {
    add_scope(scene->profile, PROFILE_WHOLE, sheet);
}

const struct layer layer_hotspots = {
    .name = "hotspots",
    .shape = SHAPE_SUMS,
    .tables = hotspot_tables,
    .count = count_slices,
    .reduce = reduce_hotspots,
    .reduce_whole = reduce_whole_hotspots,
    .is_quick = true,
    .room = 4,
};
