#include "coordinator/core/graph.h"

#include <stdlib.h>

#include "common/macros.h"
#include "common/memory.h"

enum {
    UNSEEN,
    ON_PATH,
    SORTED,
};

struct vertex *graph_add(struct graph *graph, uint32_t task, const uint32_t *after, size_t count) {
    struct vertex vertex = {
        .task = task, .first_edge = BUFFER_COUNT(&graph->edges, uint32_t), .edge_count = count};
    MUST(buffer_append(&graph->vertices, &vertex, sizeof vertex) &&
         buffer_append(&graph->edges, after, count * sizeof *after));
    return BUFFER_ITEMS(&graph->vertices, struct vertex) +
           BUFFER_COUNT(&graph->vertices, struct vertex) - 1;
}

static int compare(const void *task, const void *vertex) {
    uint32_t a = *(const uint32_t *)task;
    uint32_t b = ((const struct vertex *)vertex)->task;
    return ASCENDING(a, b);
}

struct vertex *graph_find(const struct graph *graph, uint32_t task) {
    size_t count = BUFFER_COUNT(&graph->vertices, struct vertex);
    return count ? bsearch(&task, graph->vertices.data, count, sizeof(struct vertex), compare)
                 : NULL;
}

static uint32_t edge(const struct graph *graph, const struct vertex *vertex, size_t position) {
    return BUFFER_ITEMS(&graph->edges, uint32_t)[vertex->first_edge + position];
}

struct step {
    struct vertex *vertex;
    size_t edges_taken;
};

static void enter(struct buffer *path, struct vertex *vertex) {
    vertex->mark = ON_PATH;
    MUST(buffer_append(path, &(struct step){vertex, 0}, sizeof(struct step)));
}

/* Depth first, on a stack of its own. Returns where the path has met itself, or NULL. */
static const struct vertex *descend(const struct graph *graph, struct buffer *path,
                                    struct buffer *order) {
    while (path->size > 0) {
        struct step *step = &BUFFER_ITEMS(path, struct step)[BUFFER_COUNT(path, struct step) - 1];
        if (step->edges_taken == step->vertex->edge_count) {
            step->vertex->mark = SORTED;
            MUST(buffer_append(order, &step->vertex, sizeof(void *)));
            path->size -= sizeof *step;
            continue;
        }
        struct vertex *next = graph_find(graph, edge(graph, step->vertex, step->edges_taken++));
        if (next && next->mark == ON_PATH)
            return next;
        if (next && next->mark == UNSEEN)
            enter(path, next);
    }
    return NULL;
}

/* Appends pointers to the vertices, each after those that it waits for, unless it finds a cycle. */
static void sort(struct graph *graph, struct buffer *order, struct buffer *cycle) {
    struct vertex *vertices = BUFFER_ITEMS(&graph->vertices, struct vertex);
    struct buffer path = {0};
    const struct vertex *met = NULL;
    for (size_t i = 0; !met && i < BUFFER_COUNT(&graph->vertices, struct vertex); i++) {
        if (vertices[i].mark == UNSEEN)
            enter(&path, &vertices[i]);
        met = descend(graph, &path, order);
    }
    bool within = false;
    for (struct step step; buffer_take(&path, &step, sizeof step);) {
        within |= step.vertex == met;
        MUST(!within || buffer_append(cycle, &step.vertex->task, sizeof(uint32_t)));
    }
    buffer_free(&path);
}

bool graph_find_cycle(struct graph *graph, struct buffer *cycle) {
    struct buffer order = {0};
    sort(graph, &order, cycle);
    buffer_free(&order);
    return cycle->size > 0;
}

bool graph_choose(struct graph *graph, const struct idset *rowless,
                  const struct idset *rowless_chosen, uint32_t unable[2]) {
    struct buffer order = {0};
    struct buffer cycle = {0};
    sort(graph, &order, &cycle);
    bool all = true;
    for (struct vertex *vertex; buffer_take(&order, &vertex, sizeof(void *));) {
        bool is_wanted = vertex->chosen;
        bool can_run = true;
        for (size_t i = 0; can_run && i < vertex->edge_count; i++) {
            uint32_t task = edge(graph, vertex, i);
            const struct vertex *other = graph_find(graph, task);
            bool returns = other ? other->chosen : idset_contains(rowless_chosen, task);
            can_run = returns || !(other || idset_contains(rowless, task));
            is_wanted |= returns && vertex->follows;
            if (!can_run && vertex->chosen && all) {
                all = false;
                unable[0] = vertex->task;
                unable[1] = task;
            }
        }
        vertex->chosen = is_wanted && can_run;
    }
    buffer_free(&order);
    buffer_free(&cycle);
    return all;
}

void graph_free(struct graph *graph) {
    buffer_free(&graph->vertices);
    buffer_free(&graph->edges);
}
