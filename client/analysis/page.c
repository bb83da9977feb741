#include "client/analysis/page.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/text.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    WIDTH = 100,
    INDENT = 2,
    GAP = 2,
};

struct cell {
    struct buffer text;
    size_t width;
};

__attribute__((format(printf, 1, 0))) static char *spell(const char *format, va_list arguments) {
    char *text;
    MUST(vasprintf(&text, format, arguments) >= 0);
    return text;
}

/* Declares `text`, for free(), from the arguments of the function that it is in. */
#define SPELL(text, format)                                                                        \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *text = spell(format, arguments); /* NOLINT(bugprone-macro-parentheses): a name */        \
    va_end(arguments)

static struct cell make_cell(const char *text, size_t size, size_t widest) {
    struct cell cell = {0};
    cell.width = text_append_harmless(&cell.text, text, size, widest ? widest : SIZE_MAX);
    return cell;
}

static void pad(struct page *page, size_t count) {
    MUST(buffer_format(&page->text, "%*s", (int)count, ""));
}

static void end_line(struct page *page) {
    while (page->text.size > 0 && page->text.data[page->text.size - 1] == ' ')
        page->text.size--;
    MUST(buffer_format(&page->text, "\n"));
}

void page_heading(struct page *page, const char *format, ...) {
    SPELL(text, format);
    if (page->text.size > 0)
        end_line(page);
    text_append_harmless(&page->text, text, strlen(text), SIZE_MAX);
    end_line(page);
    free(text);
}

static void wrap(struct page *page, const char *bullet, const char *text) {
    size_t margin = INDENT + strlen(bullet);
    size_t column = margin;
    MUST(buffer_format(&page->text, "%*s%s", INDENT, "", bullet));
    while (*text) {
        size_t length = strcspn(text, " ");
        struct cell word = make_cell(text, length, 0);
        if (column > margin && column + word.width > WIDTH) {
            end_line(page);
            pad(page, column = margin);
        }
        MUST(buffer_append(&page->text, word.text.data, word.text.size));
        pad(page, 1);
        column += word.width + 1;
        buffer_free(&word.text);
        text += length + (text[length] == ' ');
    }
    end_line(page);
}

void page_paragraph(struct page *page, const char *format, ...) {
    SPELL(text, format);
    wrap(page, "", text);
    free(text);
}

void page_item(struct page *page, const char *format, ...) {
    SPELL(text, format);
    wrap(page, "- ", text);
    free(text);
}

static size_t count_columns(const struct page *page) {
    size_t count = 1;
    while (page->columns[count].title)
        count++;
    return count;
}

void page_table(struct page *page, const struct page_column *columns) {
    page->columns = columns;
    bool has_titles = false;
    for (const struct page_column *column = columns; column->title; column++)
        has_titles |= *column->title != '\0';
    for (; has_titles && columns->title; columns++)
        page_cell(page, "%s", columns->title);
}

void page_cell(struct page *page, const char *format, ...) {
    SPELL(text, format);
    size_t column = BUFFER_COUNT(&page->cells, struct cell) % count_columns(page);
    struct cell cell =
        make_cell(text, strlen(text), page->is_full ? 0 : page->columns[column].widest);
    MUST(buffer_append(&page->cells, &cell, sizeof cell));
    free(text);
}

size_t page_rows(const struct page *page, size_t count, size_t usual) {
    /* Saying that one row was left out would take as much room as the row. */
    return page->is_full || count <= usual + 1 ? count : usual;
}

void page_end_table(struct page *page, size_t left_out) {
    struct cell *cells = BUFFER_ITEMS(&page->cells, struct cell);
    size_t count = BUFFER_COUNT(&page->cells, struct cell);
    size_t columns = count_columns(page);
    size_t *widths = must_allocate(columns, sizeof *widths);
    for (size_t i = 0; i < count; i++)
        widths[i % columns] = MAX(widths[i % columns], cells[i].width);
    for (size_t i = 0; i < count; i++) {
        size_t column = i % columns;
        size_t spare = widths[column] - cells[i].width;
        size_t before = page->columns[column].numeric ? spare : 0;
        pad(page, (column ? GAP : INDENT) + before);
        MUST(buffer_append(&page->text, cells[i].text.data, cells[i].text.size));
        pad(page, spare - before);
        if (column == columns - 1 || i == count - 1)
            end_line(page);
        buffer_free(&cells[i].text);
    }
    free(widths);
    buffer_free(&page->cells);
    page->columns = NULL;
    if (left_out > 0)
        page_paragraph(page, "and %s more", figure_count(left_out).text);
}

void page_free(struct page *page) {
    buffer_free(&page->text);
}
