#include "client/cli/listing.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/text.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    ROWS_HELD = 1000, /* after these, a column can still widen, but only from there on */
    GAP = 2,
    TIME_DIGITS = 16, /* a date to the microsecond */
};

struct cell {
    size_t size; /* of its part of listing->text */
    size_t width;
    enum colour colour;
};

static void pad(size_t count) {
    static const char spaces[] = "                ";
    for (size_t part; (part = MIN(count, strlen(spaces))) > 0; count -= part)
        console_write(STDOUT_FILENO, spaces, part);
}

static void print_escape(enum colour colour) {
    const char *escape = console_colour(STDOUT_FILENO, colour);
    console_write(STDOUT_FILENO, escape, strlen(escape));
}

static void print_held(struct listing *listing) {
    const uint8_t *text = listing->text.data;
    size_t column = 0;
    size_t owed = 0; /* spaces that matter only if more text follows on the line */
    for (size_t i = 0; i < BUFFER_COUNT(&listing->cells, struct cell); i++) {
        const struct cell *cell = &BUFFER_ITEMS(&listing->cells, struct cell)[i];
        size_t slack = listing->widths[column] - cell->width;
        size_t before = listing->columns[column].numeric ? slack : 0;
        owed += before;
        if (cell->size > 0) {
            pad(owed);
            owed = 0;
            if (cell->colour)
                print_escape(cell->colour);
            console_write(STDOUT_FILENO, text, cell->size);
            if (cell->colour)
                print_escape(COLOUR_NONE);
        }
        text += cell->size;
        owed += slack - before + GAP;
        if (!listing->columns[++column].title) {
            console_write(STDOUT_FILENO, "\n", 1);
            column = 0;
            owed = 0;
        }
    }
    listing->cells.size = 0;
    listing->text.size = 0;
}

static void add_cell(struct listing *listing, size_t column, enum colour colour, const char *text) {
    size_t widest = listing->columns[column].widest;
    size_t start = listing->text.size;
    size_t width =
        text_append_harmless(&listing->text, text, strlen(text), widest ? widest : SIZE_MAX);
    struct cell cell = {listing->text.size - start, width, colour};
    MUST(buffer_append(&listing->cells, &cell, sizeof cell));
    listing->widths[column] = MAX(listing->widths[column], width);
}

void listing_cell(struct listing *listing, enum colour colour, const char *format, ...) {
    if (listing->rows == 0 && listing->column == 0)
        for (size_t i = 0; listing->columns[i].title; i++)
            add_cell(listing, i, COLOUR_BOLD, listing->columns[i].title);

    va_list arguments;
    va_start(arguments, format);
    char *text;
    MUST(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    add_cell(listing, listing->column++, colour, text);
    free(text);

    if (!listing->columns[listing->column].title) {
        listing->column = 0;
        if (++listing->rows % ROWS_HELD == 0)
            print_held(listing);
    }
}

static int write_json(const char *bytes, size_t size, UNUSED void *data) {
    return console_write(STDOUT_FILENO, bytes, size) ? 0 : -1;
}

/* As ASCII, JSON is harmless on a terminal too. */
static void print_value(json_t *value) {
    MUST(value);
    json_dump_callback(value, write_json, NULL,
                       JSON_ENSURE_ASCII | JSON_REAL_PRECISION(TIME_DIGITS));
    json_decref(value);
}

void listing_object(struct listing *listing, json_t *object) {
    console_print("%s\n  ", listing->rows++ ? "," : "[");
    print_value(object);
}

void listing_end(struct listing *listing, bool complete) {
    if (!listing->json)
        print_held(listing);
    else if (complete)
        console_print("%s]\n", listing->rows ? "\n" : "[");
    buffer_free(&listing->cells);
    buffer_free(&listing->text);
}

void listing_print_json(json_t *value) {
    print_value(value);
    console_print("\n");
}
