#include "client/analysis/profile/metrics.h"
#include "client/analysis/profile/section.h"
#include "common/macros.h"
#include "common/quantity.h"

enum {
    USUAL_ROWS = 12,
    WIDEST = 52,
    WIDEST_LINE = 26,
    STRETCHES = 8,
};

/* The title of the first of the three columns that end a table, unless there is only one task. */
static const char *spread_title(const struct hotspots *hotspots) {
    return hotspots->tasks > 1 ? "MIN" : NULL;
}

static void write_spread(const struct hotspots *hotspots, const struct hotspot_time *time,
                         struct page *page) {
    if (hotspots->tasks < 2)
        return;
    page_cell(page, "%s", profile_seconds(time->least).text);
    page_cell(page, "%s", profile_seconds(time->mean).text);
    page_cell(page, "%s", profile_seconds(time->most).text);
}

static void write_share(const struct hotspots *hotspots, double seconds, struct page *page) {
    page_cell(page, "%s", figure_percent(seconds, hotspots->all.sum).text);
}

static void write_kinds(const struct hotspots *hotspots, struct page *page) {
    const struct page_column columns[] = {{"KIND", false, 0},
                                          {"SHARE", true, 0},
                                          {"", false, 0},
                                          {"TIME", true, 0},
                                          {spread_title(hotspots), true, 0},
                                          {"MEAN", true, 0},
                                          {"MAX", true, 0},
                                          {0}};
    page_table(page, columns);
    for (int kind = 0; kind < PROFILE_IDLE; kind++) {
        const struct hotspot_time *time = &hotspots->kinds[kind];
        page_cell(page, "%s", profile_kind_titles[kind]);
        write_share(hotspots, time->sum, page);
        page_cell(page, "%s", figure_bar(time->sum, hotspots->all.sum).text);
        page_cell(page, "%s", profile_seconds(time->sum).text);
        write_spread(hotspots, time, page);
    }
    page_end_table(page, 0);
}

static void write_overview(const struct profile *profile, const struct hotspots *hotspots,
                           struct page *page) {
    struct metrics_totals totals = metrics_add_up(profile);
    page_heading(page, "Profile");
    page_paragraph(
        page,
        "%s samples of %s task%s. Processor time: %s. Read: %s. Written: %s. Most memory "
        "in a task: %s.",
        figure_count(totals.samples).text, figure_count(hotspots->tasks).text,
        plural(hotspots->tasks), profile_seconds(totals.cpu_seconds).text,
        quantity_size(totals.read).text, quantity_size(totals.written).text,
        quantity_size(totals.peak_memory).text);
    write_kinds(hotspots, page);
    if (hotspots->kinds[PROFILE_IDLE].sum > hotspots->all.sum / 100)
        page_paragraph(page, "That leaves out %s in which threads were idle and held nothing up.",
                       profile_seconds(hotspots->kinds[PROFILE_IDLE].sum).text);
}

/* Those that have time of their own come first. --all adds the ones that only call. */
static void write_hotspots(const struct hotspots *hotspots, const struct buffer *list,
                           const char *title, struct page *page) {
    const struct hotspot *items = BUFFER_ITEMS(list, struct hotspot);
    size_t count = 0;
    while (count < BUFFER_COUNT(list, struct hotspot) &&
           (page->is_full ? items[count].total.sum : items[count].self.sum) > 0)
        count++;
    if (count == 0)
        return;
    bool has_lines = items->line != NULL;
    const struct page_column columns[] = {
        {"LINE", false, WIDEST_LINE},
        {"FUNCTION", false, page->is_full ? 0 : WIDEST - (has_lines ? WIDEST_LINE : 0)},
        {"OWN", true, 0},
        {"TOTAL", true, 0},
        {hotspots->tasks > 1 ? "MIN" : "TIME", true, 0},
        {hotspots->tasks > 1 ? "MEAN" : NULL, true, 0},
        {"MAX", true, 0},
        {0},
    };
    size_t shown = page_rows(page, count, USUAL_ROWS);
    page_heading(page, "%s", title);
    page_table(page, columns + !has_lines);
    for (const struct hotspot *item = items; item < items + shown; item++) {
        if (item->line)
            page_cell(page, "%s", profile_line_label(item->line).text);
        page_cell(page, "%s", profile_function_label(item->function).text);
        write_share(hotspots, item->self.sum, page);
        write_share(hotspots, item->total.sum, page);
        if (hotspots->tasks == 1)
            page_cell(page, "%s", profile_seconds(item->self.sum).text);
        write_spread(hotspots, &item->self, page);
    }
    page_end_table(page, count - shown);
}

static void write_stretches(const struct profile *profile, struct page *page) {
    static const struct page_column columns[] = {{"FROM", true, 0},      {"COMPUTE", true, 0},
                                                 {"MPI", true, 0},       {"I/O", true, 0},
                                                 {"WAITING", true, 0},   {"CORES", true, 0},
                                                 {"MEMORY", true, 0},    {"READ/S", true, 0},
                                                 {"WRITTEN/S", true, 0}, {0}};
    struct metrics_bin bins[STRETCHES];
    metrics_over_time(profile, (struct profile_scope){profile->start, profile->end}, bins,
                      STRETCHES);
    page_heading(page, BUFFER_COUNT(&profile->tracks, struct profile_track) > 1
                           ? "The mean task, over time"
                           : "Over time");
    page_table(page, columns);
    for (int i = 0; i < STRETCHES; i++) {
        double threads = 0;
        for (int kind = 0; kind < PROFILE_IDLE; kind++)
            threads += bins[i].values[kind].mean;
        page_cell(page, "%s",
                  figure_time((profile->end - profile->start) / STRETCHES * i * 1000).text);
        for (int kind = 0; kind < PROFILE_IDLE; kind++)
            page_cell(page, "%s", figure_percent(bins[i].values[kind].mean, threads).text);
        page_cell(page, "%.2f", bins[i].values[METRIC_CPU].mean);
        for (int metric = METRIC_MEMORY; metric <= METRIC_WRITTEN; metric++)
            page_cell(page, "%s",
                      quantity_size((uint64_t)MIN(bins[i].values[metric].mean, 1e18)).text);
    }
    page_end_table(page, 0);
}

void profile_write(const struct analysis *analysis, struct page *page) {
    if (!analysis->profile)
        return;
    struct hotspots hotspots;
    hotspots_find(&hotspots, analysis->profile, PROFILE_WHOLE);
    write_overview(analysis->profile, &hotspots, page);
    write_hotspots(&hotspots, &hotspots.functions, "Hot functions", page);
    write_hotspots(&hotspots, &hotspots.lines, "Hot lines", page);
    if (hotspots.lines.size == 0)
        page_paragraph(page, "There are no source lines: build the program with -g to see them.");
    write_stretches(analysis->profile, page);
    hotspots_free(&hotspots);
}
