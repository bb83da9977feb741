/* What a view is sent: one layer of a run, for one window of time, at the size that it is drawn.
 *
 * A layer has one of three shapes, which is all that caching it or saving it needs to know.
 * docs/internals.md gives the packed form. */
#pragma once

#include "client/analysis/lookup.h"
#include "client/analysis/timeline.h"
#include "common/buffer.h"

enum {
    SHEET_MOST_TABLES = 8,
    SHEET_MOST_FIELDS = 10,
};

enum shape {
    SHAPE_GRID, /* a number for each plane, row and column of time */
    SHAPE_LIST, /* things that start and end; only the weightiest, if there are too many */
    SHAPE_SUMS, /* tables in which those of two windows add up to that of both */
};

/* A list's fields begin with "start" and "end". Those of sums begin with their keys. */
struct table {
    const char *name;
    unsigned key_count;
    const char *fields[SHEET_MOST_FIELDS + 1];
};

struct sheet {
    struct window window;

    int64_t step; /* the time in a column */
    size_t column_count, row_count, plane_count;
    const char *const *planes;
    float *cells;

    const struct table *tables;               /* the last has no name */
    struct buffer records[SHEET_MOST_TABLES]; /* a double for each field */
    struct lookup places;                     /* of sums among those doubles, by keys and table */
    size_t limit;                             /* on a list's records */
    uint64_t total;                           /* how many it would have without that */
};

void sheet_free(struct sheet *sheet);

/* Looks random, but is the same each time, so that a picture is too. */
static inline uint64_t sheet_mix(uint64_t number) {
    number = (number + 1) * 0x9e3779b97f4a7c15U;
    number = (number ^ number >> 32) * 0xd6e8feb86659fd93U;
    return number ^ number >> 32;
}

/* ---- Grids */

/* Makes the cells, all 0, once the window and the step are set. */
void sheet_shape(struct sheet *sheet, const char *const *planes, size_t plane_count,
                 size_t row_count);

static inline float *sheet_row(const struct sheet *sheet, size_t plane, size_t row) {
    return sheet->cells + (plane * sheet->row_count + row) * sheet->column_count;
}

/* Adds to each cell of a row `height` times the share of its column that `during` covers. */
void sheet_spread(const struct sheet *sheet, float *row, struct window during, double height);

/* ---- Lists and sums */

size_t sheet_count(const struct sheet *sheet, size_t table);

/* Appends a record to a list. In sums, it is added to the one with the same keys. */
void sheet_add(struct sheet *sheet, size_t table, const double record[SHEET_MOST_FIELDS]);

#define SHEET_ADD(sheet, table, ...)                                                               \
    sheet_add((sheet), (table), (const double[SHEET_MOST_FIELDS]){__VA_ARGS__})

void sheet_add_all(struct sheet *sums, const struct sheet *other);

/* Frees what finds sums by their keys. Nothing may be added afterwards. */
void sheet_seal(struct sheet *sheet);

/* Appends a multiple of 8 bytes. */
void sheet_pack(const struct sheet *sheet, struct buffer *bytes);
