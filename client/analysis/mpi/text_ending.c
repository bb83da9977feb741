/* Where an unfinished trace ends, as tables: what each rank was doing, and what was pending. */
#include <stdlib.h>

#include "client/analysis/lookup.h"
#include "client/analysis/mpi/ranks.h"
#include "client/analysis/mpi/section.h"

enum {
    USUAL_ROWS = 8
};

static const struct page_column ending_columns[] = {{.title = ""}, {.title = ""}, {0}};

/* Ranks of which the same can be said, but for how long it has been so. */
struct company {
    struct idset ranks;
    uint32_t first;
};

static void join_company(const struct analysis *analysis, uint32_t index, struct lookup *known,
                         struct buffer *companies) {
    const struct timeline *timeline = analysis->timeline;
    const struct hang_rank *rank = &analysis->hang->ranks[index];
    struct buffer words = {0};
    if (rank->call == TIMELINE_NONE)
        hang_describe_rank(timeline, analysis->hang, index, &words);
    else
        MUST(buffer_format(&words, "%u ", timeline->calls[rank->call].site));
    if (rank->pending != TIMELINE_NONE)
        hang_describe_need(timeline, rank, &words);
    struct company *company =
        lookup_item(lookup_place_text(known, words.data, words.size), companies,
                    &(struct company){.first = index}, sizeof *company);
    MUST(idset_add(&company->ranks, index, index));
    buffer_free(&words);
}

/* The smallest companies come first, since the odd one out is what a reader is looking for. */
static int by_size(const void *left, const void *right) {
    const struct company *a = left;
    const struct company *b = right;
    return ASCENDING(idset_count(&a->ranks), idset_count(&b->ranks))
               ?: ASCENDING(a->first, b->first);
}

static void write_whereabouts(const struct analysis *analysis, struct page *page) {
    struct lookup known = {0};
    struct buffer list = {0};
    for (uint32_t i = 0; i < analysis->timeline->rank_count; i++)
        join_company(analysis, i, &known, &list);
    struct company *companies = BUFFER_ITEMS(&list, struct company);
    size_t count = BUFFER_COUNT(&list, struct company);
    size_t shown = page_rows(page, count, USUAL_ROWS);
    if (shown < count)
        SORT(companies, count, by_size);
    page_heading(page, "Where each rank %s", analysis->is_running ? "is" : "was at the end");
    page_table(page, ending_columns);
    for (size_t i = 0; i < shown; i++) {
        char *ranks = ranks_list(&companies[i].ranks);
        struct buffer words = {0};
        hang_describe_rank(analysis->timeline, analysis->hang, companies[i].first, &words);
        page_cell(page, "[%s]", ranks);
        page_cell(page, "%s", (const char *)words.data);
        buffer_free(&words);
        free(ranks);
    }
    page_end_table(page, count - shown);
    for (size_t i = 0; i < count; i++)
        idset_free(&companies[i].ranks);
    buffer_free(&list);
    lookup_free(&known);
}

static bool is_message(const struct timeline_pending *pending) {
    return pending->operation == OPERATION_SEND || pending->operation == OPERATION_RECEIVE;
}

static void write_pending(const struct timeline *timeline, struct page *page) {
    size_t count = 0;
    for (uint32_t i = 0; i < timeline->pending_count; i++)
        count += is_message(&timeline->pendings[i]);
    if (count == 0)
        return;
    size_t shown = page_rows(page, count, USUAL_ROWS);
    page_heading(page, "Pending sends and receives");
    page_table(page, ending_columns);
    for (uint32_t i = 0, rows = 0; rows < shown; i++) {
        if (!is_message(&timeline->pendings[i]))
            continue;
        struct buffer words = {0};
        hang_describe_pending(timeline, i, &words);
        page_cell(page, "[%u]", timeline->pendings[i].rank);
        page_cell(page, "%s%s", (const char *)words.data,
                  timeline->pendings[i].is_matched ? " (matched)" : "");
        buffer_free(&words);
        rows++;
    }
    page_end_table(page, count - shown);
}

void mpi_write_ending(const struct analysis *analysis, struct page *page) {
    const struct timeline *timeline = analysis->timeline;
    bool is_any_stopped = false;
    for (uint32_t i = 0; i < timeline->rank_count; i++)
        is_any_stopped |= timeline->ranks[i].ending == RANK_STOPPED;
    if (is_any_stopped)
        write_whereabouts(analysis, page);
    write_pending(timeline, page);
}
