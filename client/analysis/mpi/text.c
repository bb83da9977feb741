/* Where a traced run's time went, as tables. */
#include <stdlib.h>

#include "client/analysis/lookup.h"
#include "client/analysis/mpi/section.h"
#include "common/macros.h"
#include "common/quantity.h"

enum {
    USUAL_ROWS = 6,
    USUAL_RANKS = 8,
    WIDEST_PLACE = 32,
};

/* A row with less of the run than this is not worth a first look. */
#define NEGLIGIBLE 0.001

static void time_cell(struct page *page, int64_t time) {
    page_cell(page, "%s", figure_time(time).text);
}

static void percent_cell(struct page *page, int64_t part, double whole) {
    page_cell(page, "%s", figure_percent((double)part, whole).text);
}

static void share_cells(struct page *page, const struct analysis *analysis,
                        const struct breakdown_calls *calls) {
    page_cell(page, "%s", figure_count(calls->count).text);
    percent_cell(page, calls->time.total, mpi_whole(analysis));
    time_cell(page, calls->time.least);
    time_cell(page, calls->time.total / analysis->timeline->rank_count);
    time_cell(page, calls->time.most);
}

static size_t count_rows(const struct page *page, const struct analysis *analysis,
                         const struct breakdown_calls *rows, size_t count) {
    size_t usual = 1;
    while (usual < MIN(count, USUAL_ROWS) &&
           (double)rows[usual].time.total >= NEGLIGIBLE * mpi_whole(analysis))
        usual++;
    return page_rows(page, count, usual);
}

static void write_split(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {
        {.title = ""}, {"", true, 0}, {"", true, 0}, {.title = ""}, {0}};
    const struct timeline *timeline = analysis->timeline;
    struct mpi_split split = mpi_split(analysis);
    const struct mpi_portion *rows = split.portions;
    page_heading(page, "Time of the mean rank, by the trace (%s rank%s, %s)",
                 figure_count(timeline->rank_count).text, plural(timeline->rank_count),
                 figure_time(timeline->duration).text);
    page_table(page, columns);
    for (size_t i = 0; i < COUNT_OF(split.portions); i++) {
        if (rows[i].time == 0 && i > 2)
            continue;
        page_cell(page, "%s", rows[i].name);
        time_cell(page, rows[i].time / timeline->rank_count);
        percent_cell(page, rows[i].time, mpi_whole(analysis));
        page_cell(page, "%s", figure_bar((double)rows[i].time, mpi_whole(analysis)).text);
    }
    page_end_table(page, 0);
    if (timeline->largest_repair > 0)
        page_paragraph(page,
                       "The ranks' clocks disagreed. Times were moved by up to %s, so that no "
                       "message arrives before it was sent.",
                       figure_time(timeline->largest_repair).text);
}

static int by_busy(const void *left, const void *right, void *context) {
    const struct usage *usages = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return ASCENDING(usages[b].busy, usages[a].busy) ?: ASCENDING(a, b);
}

static void write_ranks(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {
        {"RANK", true, 0},       {"BUSY", true, 0},
        {"OVERHEAD", true, 0},   {"IDLE", true, 0},
        {"WAITED FOR", true, 0}, {"CRITICAL PATH", true, 0},
        {.title = "BUSY SHARE"}, {0}};
    const struct breakdown *breakdown = analysis->breakdown;
    uint32_t count = analysis->timeline->rank_count;
    if (count < 2)
        return;
    size_t shown = page_rows(page, count, USUAL_RANKS);
    uint32_t *order = must_allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    if (shown < count)
        qsort_r(order, count, sizeof *order, by_busy, breakdown->ranks);
    page_heading(page, shown < count ? "The busiest ranks, and the least busy" : "Ranks");
    page_table(page, columns);
    for (size_t i = 0; i < shown; i++) {
        uint32_t rank = order[i < shown / 2 ? i : count - shown + i];
        struct usage usage = breakdown->ranks[rank];
        page_cell(page, "%u", rank);
        time_cell(page, usage.busy);
        time_cell(page, usage.overhead + usage.io);
        time_cell(page, usage.idle);
        time_cell(page, breakdown->blame[rank]);
        percent_cell(page, analysis->critical->ranks[rank], (double)analysis->critical->length);
        page_cell(page, "%s", figure_bar((double)usage.busy, (double)usage_sum(usage)).text);
    }
    page_end_table(page, count - shown);
    free(order);
}

#define SHARE_COLUMNS(count)                                                                       \
    {count, true, 0}, {"SHARE", true, 0}, {"MIN", true, 0}, {"MEAN", true, 0}, {                   \
        "MAX", true, 0                                                                             \
    }

static void write_phases(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {{"PHASE", false, WIDEST_PLACE},
                                                 SHARE_COLUMNS("TIMES"),
                                                 {"IN MPI", true, 0},
                                                 {"IDLE", true, 0},
                                                 {0}};
    const struct breakdown *breakdown = analysis->breakdown;
    if (breakdown->phase_count == 0)
        return;
    size_t shown = page_rows(page, breakdown->phase_count, 2 * (size_t)USUAL_ROWS);
    page_heading(page, "Phases, with each rank's time");
    page_table(page, columns);
    for (const struct breakdown_calls *row = breakdown->phases; row < breakdown->phases + shown;
         row++) {
        page_cell(page, "%s", analysis->timeline->phases[row->index]);
        share_cells(page, analysis, row);
        percent_cell(page, row->mpi, (double)row->time.total);
        percent_cell(page, row->idle, (double)row->time.total);
    }
    page_end_table(page, breakdown->phase_count - shown);
}

static void write_functions(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {
        {"CALL", false, WIDEST_PLACE}, SHARE_COLUMNS("CALLS"), {"IDLE", true, 0}, {0}};
    const struct breakdown *breakdown = analysis->breakdown;
    size_t shown = count_rows(page, analysis, breakdown->functions, breakdown->function_count);
    page_heading(page, "MPI calls, with each rank's time");
    page_table(page, columns);
    for (size_t i = 0; i < shown; i++) {
        const struct breakdown_calls *row = &breakdown->functions[i];
        page_cell(page, "%s", analysis->timeline->functions[row->index].name);
        share_cells(page, analysis, row);
        percent_cell(page, row->idle, (double)row->time.total);
    }
    page_end_table(page, breakdown->function_count - shown);
}

static void write_sites(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {
        {"CALL", false, WIDEST_PLACE}, {"AT", false, WIDEST_PLACE}, SHARE_COLUMNS("CALLS"), {0}};
    const struct breakdown *breakdown = analysis->breakdown;
    if (!mpi_has_places(analysis->timeline))
        return;
    size_t shown = count_rows(page, analysis, breakdown->sites, breakdown->site_count);
    page_heading(page, "MPI call sites, with each rank's time");
    page_table(page, columns);
    for (const struct breakdown_calls *row = breakdown->sites; row < breakdown->sites + shown;
         row++) {
        page_cell(page, "%s", timeline_function_name(analysis->timeline, row->index));
        page_cell(page, "%s", timeline_place(analysis->timeline, row->index).text);
        share_cells(page, analysis, row);
    }
    page_end_table(page, breakdown->site_count - shown);
}

static void call_cell(struct page *page, const struct timeline *timeline, uint32_t site) {
    page_cell(page, "%s", timeline_call_name(timeline, site, " ").text);
}

static void write_waits(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {{"TIME", true, 0},
                                                 {.title = "KIND"},
                                                 {"WAITING IN", false, WIDEST_PLACE + 2},
                                                 {"FOR RANK", true, 0},
                                                 {"TO REACH", false, WIDEST_PLACE + 2},
                                                 {0}};
    const struct breakdown *breakdown = analysis->breakdown;
    if (breakdown->wait_count == 0)
        return;
    size_t usual = 1;
    while (usual < MIN(breakdown->wait_count, USUAL_ROWS) &&
           (double)breakdown->waits[usual].time >= NEGLIGIBLE * mpi_whole(analysis))
        usual++;
    size_t shown = page_rows(page, breakdown->wait_count, usual);
    page_heading(page, "Waits, added up over the ranks that waited");
    page_table(page, columns);
    for (const struct breakdown_wait *wait = breakdown->waits; wait < breakdown->waits + shown;
         wait++) {
        time_cell(page, wait->time);
        page_cell(page, "%s", mpi_wait_names[wait->kind]);
        call_cell(page, analysis->timeline, wait->site);
        page_cell(page, "%u", wait->culprit);
        call_cell(page, analysis->timeline, wait->culprit_site);
    }
    page_end_table(page, breakdown->wait_count - shown);
}

static void write_critical(const struct analysis *analysis, struct page *page) {
    static const struct page_column columns[] = {{"SHARE", true, 0},
                                                 {"COMPUTING", true, 0},
                                                 {"THEN IN MPI", true, 0},
                                                 {"MOSTLY RANK", true, 0},
                                                 {"CALL", false, 3 * WIDEST_PLACE / 2},
                                                 {0}};
    const struct critical *critical = analysis->critical;
    if (analysis->timeline->rank_count < 2 || critical->site_count == 0)
        return;
    size_t shown = page_rows(page, critical->site_count, USUAL_ROWS - 2);
    page_heading(page, "Critical path (%s, of which %s is computing)",
                 figure_time(critical->length).text,
                 figure_percent((double)critical->busy, (double)critical->length).text);
    page_table(page, columns);
    for (const struct critical_site *site = critical->sites; site < critical->sites + shown;
         site++) {
        percent_cell(page, site->busy + site->mpi, (double)critical->length);
        time_cell(page, site->busy);
        time_cell(page, site->mpi);
        page_cell(page, "%u", site->rank);
        if (site->site == TIMELINE_NONE)
            page_cell(page, "(the end of the trace)");
        else
            call_cell(page, analysis->timeline, site->site);
    }
    page_end_table(page, critical->site_count - shown);
}

void mpi_write(const struct analysis *analysis, struct page *page) {
    if (!analysis->timeline)
        return;
    mpi_write_ending(analysis, page);
    mpi_write_unmatched(analysis, page);
    write_split(analysis, page);
    write_ranks(analysis, page);
    write_phases(analysis, page);
    write_waits(analysis, page);
    write_critical(analysis, page);
    write_functions(analysis, page);
    write_sites(analysis, page);
    mpi_write_messages(analysis, page);
}
