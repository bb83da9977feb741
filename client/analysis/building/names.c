/* Functions, sites, phases and communicators: each is kept once. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/building/building.h"

/* The first that matches counts. Case does not, so "?(i)" takes in the non-blocking forms. */
static const struct manner {
    const char *pattern;
    enum function_kind kind;
    enum flow flow;
} manners[] = {
    {"mpi_@(init|init_thread|finalize)", FUNCTION_STARTUP, FLOW_LOOSE},
    {"mpi_file_*", FUNCTION_IO, FLOW_LOOSE},
    {"mpi_?(i)@(barrier|all[grt]|reduce_scatter)*", FUNCTION_COLLECTIVE, FLOW_ALL},
    {"mpi_?(i)@(bcast|scatter)*", FUNCTION_COLLECTIVE, FLOW_FROM_ROOT},
    {"mpi_?(i)@(reduce|gather|gatherv)?(_c|_init)", FUNCTION_COLLECTIVE, FLOW_TO_ROOT},
    {"mpi_?(i)@(scan|exscan|neighbor_)*", FUNCTION_COLLECTIVE, FLOW_LOOSE},
    {"mpi_*@(send|recv|probe)*", FUNCTION_POINT, FLOW_LOOSE},
    {"mpi_@(wait|test|start)?(all|any|some)", FUNCTION_POINT, FLOW_LOOSE},
    {"*", FUNCTION_OTHER, FLOW_LOOSE},
};

static const struct manner *manner_of(const char *function) {
    const struct manner *manner = manners;
    while (manner < &manners[COUNT_OF(manners) - 1] &&
           fnmatch(manner->pattern, function, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        manner++;
    return manner;
}

static uint32_t obtain_function(struct builder *builder, const char *name,
                                const enum function_kind *kind) {
    uint32_t *index = lookup_place_text(&builder->functions_by_name, name, strlen(name));
    if (*index == TIMELINE_NONE) {
        const struct manner *manner = manner_of(name);
        *index = COUNTED(&builder->functions, struct timeline_function);
        *PUSH(&builder->functions, struct timeline_function) =
            (struct timeline_function){must_copy(name), kind ? *kind : manner->kind, manner->flow};
    }
    return *index;
}

static uint32_t add_site(struct builder *builder, uint32_t function) {
    *PUSH(&builder->sites, struct timeline_site) = (struct timeline_site){.function = function};
    return COUNTED(&builder->sites, struct timeline_site) - 1;
}

uint32_t builder_reserve_site(struct builder *builder, const char *function,
                              enum function_kind kind) {
    return add_site(builder, obtain_function(builder, function, &kind));
}

void builder_place_site(struct builder *builder, uint32_t site, struct builder_place place) {
    struct timeline_site *placed = &BUFFER_ITEMS(&builder->sites, struct timeline_site)[site];
    must_replace(&placed->caller, place.caller);
    must_replace(&placed->file, place.file);
    must_replace(&placed->module, place.module);
    placed->line = place.line;
}

/* A line is one site, whichever functions the compiler has made of it. */
static uint32_t obtain_site(struct builder *builder, uint32_t function,
                            struct builder_place place) {
    char *key = must_format("%u %u %s", function, place.line, place.file ?: place.caller ?: "");
    uint32_t *index = lookup_place_text(&builder->sites_by_place, key, strlen(key));
    free(key);
    if (*index == TIMELINE_NONE) {
        *index = add_site(builder, function);
        builder_place_site(builder, *index, place);
    }
    return *index;
}

uint32_t builder_site(struct builder *builder, const char *function, const char *caller,
                      const char *file, uint32_t line) {
    return obtain_site(builder, obtain_function(builder, function, NULL),
                       (struct builder_place){caller, file, line, NULL});
}

uint32_t *building_merge_sites(struct builder *builder) {
    struct buffer old = builder->sites;
    builder->sites = (struct buffer){0};
    lookup_free(&builder->sites_by_place);
    uint32_t *merged = must_allocate(BUFFER_COUNT(&old, struct timeline_site), sizeof *merged);
    for (size_t i = 0; i < BUFFER_COUNT(&old, struct timeline_site); i++) {
        struct timeline_site *site = &BUFFER_ITEMS(&old, struct timeline_site)[i];
        merged[i] =
            obtain_site(builder, site->function,
                        (struct builder_place){site->caller, site->file, site->line, site->module});
        free(site->caller);
        free(site->file);
        free(site->module);
    }
    buffer_free(&old);
    return merged;
}

uint32_t builder_phase(struct builder *builder, const char *name) {
    uint32_t *index = lookup_place_text(&builder->phases_by_name, name, strlen(name));
    if (*index == TIMELINE_NONE) {
        *index = COUNTED(&builder->phases, char *);
        *PUSH(&builder->phases, char *) = must_copy(name);
    }
    return *index;
}

uint32_t builder_find_communicator(const struct builder *builder, uint64_t key) {
    return lookup_find(&builder->communicators_by_key, key, 0);
}

uint32_t builder_communicator(struct builder *builder, uint64_t key, const char *name,
                              const uint32_t *ranks, uint32_t size) {
    uint32_t *index = lookup_place(&builder->communicators_by_key, key, 0);
    if (*index != TIMELINE_NONE)
        return *index;
    *index = COUNTED(&builder->communicators, struct timeline_communicator);
    struct timeline_communicator made = {.name = must_copy(name ?: ""),
                                         .ranks = must_allocate(size, sizeof *made.ranks)};
    for (uint32_t i = 0; i < size; i++) {
        uint32_t rank = ranks ? ranks[i] : i;
        if (building_is_rank(builder, (int32_t)rank))
            made.ranks[made.size++] = rank;
    }
    *PUSH(&builder->communicators, struct timeline_communicator) = made;
    *PUSH(&builder->series, struct series) = (struct series){.rank = TIMELINE_NONE};
    return *index;
}
