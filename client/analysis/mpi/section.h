/* What a report says of a trace. Each function does nothing for a run that has none. */
#pragma once

#include "client/analysis/breakdown.h"
#include "client/analysis/critical.h"
#include "client/analysis/hang.h"
#include "client/analysis/section.h"

void mpi_find(const struct analysis *analysis, struct findings *findings);
void mpi_write(const struct analysis *analysis, struct page *page);
void mpi_json(const struct analysis *analysis, json_t *report);
void mpi_find_changes(const struct analysis *now, const struct analysis *before,
                      struct findings *findings);
void mpi_write_changes(const struct analysis *now, const struct analysis *before,
                       struct page *page);

/* Parts of mpi_write. */
void mpi_write_ending(const struct analysis *analysis, struct page *page);
void mpi_write_messages(const struct analysis *analysis, struct page *page);
void mpi_write_unmatched(const struct analysis *analysis, struct page *page);

/* The time of all ranks together, which shares are shares of. */
static inline double mpi_whole(const struct analysis *analysis) {
    return (double)usage_sum(analysis->breakdown->total);
}

/* That time, by what it went on. */
struct mpi_split {
    struct mpi_portion {
        const char *key; /* for JSON */
        const char *name;
        int64_t time;
    } portions[5];
};

struct mpi_split mpi_split(const struct analysis *analysis);

/* "call", "function", "file" and "line", which are null for TIMELINE_NONE. */
json_t *mpi_site_json(const struct timeline *timeline, uint32_t index);

/* Without any, sites say no more than functions do. */
bool mpi_has_places(const struct timeline *timeline);

/* Messages with only one half, from one site to or from one rank. */
struct unmatched {
    bool is_stray;
    uint32_t from; /* it and the tag may be TIMELINE_ANY */
    uint32_t to;
    int32_t tag; /* of the first */
    uint32_t site;
    uint64_t count;
};

/* Appends struct unmatched, in the order first seen. */
void mpi_list_unmatched(const struct timeline *timeline, struct buffer *list);

/* Of a rank or a tag. */
struct figure mpi_number_or_any(int32_t number);

extern const char *const mpi_wait_names[]; /* by kind */
