/* A traced run's messages as tables: those that passed, and those that did not. */
#include <stdlib.h>
#include <string.h>

#include "client/analysis/mpi/section.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    USUAL_ROWS = 8,
    MOST_SIZE_ROWS = 6,
    WIDEST_MATRIX = 8,
};

/* "4 KiB", for two to a power. */
static struct figure power_of_two(unsigned power) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%u %s", 1U << power % 10, units[power / 10]);
    return figure;
}

static size_t count_size_rows(const uint64_t *sizes, unsigned step) {
    size_t rows = 0;
    for (unsigned i = 1, counted = UINT_MAX; i < TIMELINE_SIZES; i++) {
        if (sizes[i] > 0 && (i - 1) / step != counted) {
            counted = (i - 1) / step;
            rows++;
        }
    }
    return rows;
}

/* Neighbouring classes share a row if there would otherwise be many. */
static void write_sizes(const struct breakdown *breakdown, struct page *page) {
    static const struct page_column columns[] = {
        {"AT LEAST", true, 0}, {"UNDER", true, 0}, {"MESSAGES", true, 0}, {.title = ""}, {0}};
    unsigned step = 1;
    while (!page->is_full && count_size_rows(breakdown->sizes, step) > MOST_SIZE_ROWS)
        step++;
    page_table(page, columns);
    for (unsigned first = 0, end = 1; first < TIMELINE_SIZES;
         first = end, end = MIN(end + step, TIMELINE_SIZES)) {
        uint64_t count = 0;
        for (unsigned i = first; i < end; i++)
            count += breakdown->sizes[i];
        if (count == 0)
            continue;
        page_cell(page, "%s", first ? power_of_two(first - 1).text : "0 B");
        page_cell(page, "%s", power_of_two(end - 1).text);
        page_cell(page, "%s", figure_count(count).text);
        page_cell(page, "%s", figure_bar((double)count, (double)breakdown->message_count).text);
    }
    page_end_table(page, 0);
}

static void write_matrix(const struct breakdown *breakdown, uint32_t ranks, struct page *page) {
    char titles[WIDEST_MATRIX][16];
    struct page_column columns[WIDEST_MATRIX + 2] = {{"FROM", true, 0}};
    for (uint32_t i = 0; i < ranks; i++) {
        snprintf(titles[i], sizeof titles[i], "TO %u", i);
        columns[i + 1] = (struct page_column){titles[i], true, 0};
    }
    page_heading(page, "Bytes from rank to rank");
    page_table(page, columns);
    const struct timeline_traffic *pair = breakdown->matrix;
    for (uint32_t from = 0; from < ranks; from++) {
        page_cell(page, "%u", from);
        for (uint32_t to = 0; to < ranks; to++) {
            bool has_any = pair < breakdown->matrix + breakdown->pair_count && pair->from == from &&
                           pair->to == to;
            page_cell(page, "%s", has_any ? figure_bytes(pair++->bytes).text : "-");
        }
    }
    page_end_table(page, 0);
}

static int by_bytes(const void *left, const void *right) {
    const struct timeline_traffic *a = left;
    const struct timeline_traffic *b = right;
    return ASCENDING(b->bytes, a->bytes) ?: ASCENDING(a->from, b->from) ?: ASCENDING(a->to, b->to);
}

static void write_pairs(const struct breakdown *breakdown, struct page *page) {
    static const struct page_column columns[] = {
        {"FROM", true, 0}, {"TO", true, 0}, {"MESSAGES", true, 0}, {"BYTES", true, 0}, {0}};
    struct timeline_traffic *pairs = must_allocate(breakdown->pair_count, sizeof *pairs);
    memcpy(pairs, breakdown->matrix, breakdown->pair_count * sizeof *pairs);
    SORT(pairs, breakdown->pair_count, by_bytes);
    size_t shown = page_rows(page, breakdown->pair_count, MOST_SIZE_ROWS);
    page_heading(page, "Pairs of ranks that sent the most");
    page_table(page, columns);
    for (size_t i = 0; i < shown; i++) {
        page_cell(page, "%u", pairs[i].from);
        page_cell(page, "%u", pairs[i].to);
        page_cell(page, "%s", figure_count(pairs[i].count).text);
        page_cell(page, "%s", figure_bytes(pairs[i].bytes).text);
    }
    page_end_table(page, breakdown->pair_count - shown);
    free(pairs);
}

void mpi_write_messages(const struct analysis *analysis, struct page *page) {
    const struct breakdown *breakdown = analysis->breakdown;
    if (breakdown->message_count == 0)
        return;
    page_heading(page, "Point-to-point messages (%s, with %s)",
                 figure_count(breakdown->message_count).text,
                 figure_bytes(breakdown->message_bytes).text);
    write_sizes(breakdown, page);
    bool fits = analysis->timeline->rank_count <= WIDEST_MATRIX;
    if (fits)
        write_matrix(breakdown, analysis->timeline->rank_count, page);
    if (!fits || page->is_full)
        write_pairs(breakdown, page);
}

void mpi_write_unmatched(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {{.title = "PROBLEM"},
                                                 {"MESSAGES", true, 0},
                                                 {"FROM", true, 0},
                                                 {"TO", true, 0},
                                                 {"FIRST TAG", true, 0},
                                                 {.title = "CALL"},
                                                 {0}};
    const struct timeline *timeline = analysis->timeline;
    if (analysis->breakdown->unreceived + analysis->breakdown->strays == 0)
        return;
    struct buffer list = {0};
    mpi_list_unmatched(timeline, &list);
    size_t count = BUFFER_COUNT(&list, struct unmatched);
    size_t shown = page_rows(page, count, USUAL_ROWS);
    page_heading(page, "Unmatched messages");
    page_table(page, columns);
    for (size_t i = 0; i < shown; i++) {
        const struct unmatched *row = &BUFFER_ITEMS(&list, struct unmatched)[i];
        page_cell(page, "%s", row->is_stray ? "no send" : "never received");
        page_cell(page, "%s", figure_count(row->count).text);
        page_cell(page, "%s", mpi_number_or_any((int32_t)row->from).text);
        page_cell(page, "%u", row->to);
        page_cell(page, "%s", mpi_number_or_any(row->tag).text);
        page_cell(page, "%s", timeline_call_name(timeline, row->site, " ").text);
    }
    page_end_table(page, count - shown);
    buffer_free(&list);
}
