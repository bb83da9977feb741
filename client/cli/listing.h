/* Rows on stdout, as aligned columns or as a JSON array, in memory that does not grow with them. */
#pragma once

#include "client/cli/console.h"
#include "client/cli/listing_json.h"
#include "common/buffer.h"

enum {
    MAX_COLUMNS = 12,
};

struct column {
    const char *title;
    bool numeric;  /* aligned to the right */
    size_t widest; /* longer text is cut; 0 for no limit */
};

/* Set the first two members, and zero the rest. */
struct listing {
    bool json;
    const struct column *columns; /* ends with a zeroed one */

    uint64_t rows;
    size_t column; /* of the next cell */
    size_t widths[MAX_COLUMNS];
    struct buffer cells; /* rows that wait for the widths to settle */
    struct buffer text;
};

/* Adds the next cell, made harmless. The last column's ends the row. */
void listing_cell(struct listing *listing, enum colour colour, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a row of JSON, and takes the reference. */
void listing_object(struct listing *listing, json_t *object);

/* Prints what is left, and frees it. The array of a listing that is not `complete` stays unclosed,
 * so that no parser takes it for the whole. With no rows, columns print nothing. */
void listing_end(struct listing *listing, bool complete);

/* Prints one value alone, and takes the reference. */
void listing_print_json(json_t *value);
