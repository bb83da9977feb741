/* The text of a report: headings, paragraphs and aligned tables, within 100 columns where it can
 * be. Whatever is put on a page is made harmless to a terminal. A zeroed page is empty. */
#pragma once

#include "client/analysis/figure.h"
#include "common/buffer.h"

struct page_column {
    const char *title;
    bool numeric;  /* aligned to the right */
    size_t widest; /* longer text is cut; 0 for no limit */
};

struct page {
    struct buffer text;
    bool is_full; /* --all: tables leave out no rows */

    const struct page_column *columns; /* of the open table */
    struct buffer cells;
};

#define PAGE_FORMAT __attribute__((format(printf, 2, 3)))

void page_heading(struct page *page, const char *format, ...) PAGE_FORMAT;

/* Indented under the heading, and wrapped. An item has a dash before it. */
void page_paragraph(struct page *page, const char *format, ...) PAGE_FORMAT;
void page_item(struct page *page, const char *format, ...) PAGE_FORMAT;

/* `columns` ends with a zeroed one, and lasts until the table's end. Cells fill it row by row. If
 * every title is "", there is no row of titles. */
void page_table(struct page *page, const struct page_column *columns);
void page_cell(struct page *page, const char *format, ...) PAGE_FORMAT;

/* How many of `count` rows to show, given that `usual` are enough for a first look. */
size_t page_rows(const struct page *page, size_t count, size_t usual);

/* Says so if rows were left out. */
void page_end_table(struct page *page, size_t left_out);

void page_free(struct page *page);
