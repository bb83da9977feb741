/* A schedule as tables. */
#include <inttypes.h>
#include <math.h>

#include "client/analysis/schedule/section.h"
#include "client/cli/text.h"
#include "common/memory.h"

enum {
    STRETCHES = 10,
    USUAL_ROWS = 10,
    WIDEST_AGENT = 24,
};

static void write_overview(const struct schedule *schedule, struct page *page) {
    struct buffer counts = {0};
    for (Wire__State state = 0; state <= WIRE__STATE__CANCELLED; state++) {
        if (schedule->counts[state] > 0)
            MUST(buffer_format(&counts, "%s%s %s", counts.size ? ", " : "",
                               figure_count(schedule->counts[state]).text, state_name(state)));
    }
    page_heading(page, "Schedule");
    page_paragraph(page, "%s from submission. %s: %s.", schedule_time(schedule->span).text,
                   schedule->is_gang ? "Ranks" : "Tasks", (char *)counts.data ?: "none");
    buffer_free(&counts);
    if (schedule->repeats > 0 || schedule->losses > 0)
        page_paragraph(page, "Of %s attempts, %s repeated an earlier one and %s were lost.",
                       figure_count(schedule_stint_count(schedule)).text,
                       figure_count(schedule->repeats).text, figure_count(schedule->losses).text);
    if (schedule->blocker)
        page_paragraph(page, "It waited %s for job %" PRIu64 ".",
                       schedule_time(schedule->released).text, schedule->blocker);
}

static void write_distribution(struct page *page, const char *name,
                               const struct distribution *times) {
    if (times->count == 0)
        return;
    page_cell(page, "%s", name);
    page_cell(page, "%s", figure_count(times->count).text);
    const int64_t cells[] = {times->least, times->median, times->mean, times->high, times->most};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        page_cell(page, "%s", schedule_time(cells[i]).text);
}

static void write_times(const struct schedule *schedule, struct page *page) {
    static const struct page_column columns[] = {
        {"", false, 0},    {"ATTEMPTS", true, 0}, {"MIN", true, 0}, {"MEDIAN", true, 0},
        {"MEAN", true, 0}, {"95%", true, 0},      {"MAX", true, 0}, {0}};
    page_table(page, columns);
    write_distribution(page, "queue wait", &schedule->waits);
    write_distribution(page, "successful run", &schedule->runs);
    page_end_table(page, 0);
}

static bool look_alike(const struct load *a, const struct load *b) {
    return lround(10 * a->busy) == lround(10 * b->busy) && lround(a->waiting) == lround(b->waiting);
}

static void write_use(const struct schedule *schedule, struct page *page) {
    static const struct page_column columns[] = {{"FROM", true, 0},   {"TO", true, 0},
                                                 {"QUEUED", true, 0}, {"SLOTS", true, 0},
                                                 {"", false, 0},      {0}};
    page_heading(page, "Slot use over time");
    page_paragraph(page,
                   "The job had at most %s at once, %s busy from its first start to its last end.",
                   text_count(schedule->peak, "slot").text,
                   figure_percent((double)schedule->busy, schedule_room(schedule)).text);
    struct load loads[STRETCHES];
    schedule_load(schedule, 0, schedule->span, loads, STRETCHES);
    page_table(page, columns);
    for (int first = 0, end; first < STRETCHES; first = end) {
        for (end = first + 1; end < STRETCHES && look_alike(&loads[first], &loads[end]);)
            end++;
        page_cell(page, "%s", schedule_time(schedule->span * first / STRETCHES).text);
        page_cell(page, "%s", schedule_time(schedule->span * end / STRETCHES).text);
        page_cell(page, "%s", figure_count((uint64_t)lround(loads[first].waiting)).text);
        page_cell(page, "%.1f", loads[first].busy);
        page_cell(page, "%s", figure_bar(loads[first].busy, schedule->peak).text);
    }
    page_end_table(page, 0);
}

static void write_agents(const struct schedule *schedule, struct page *page) {
    static const struct page_column columns[] = {{"AGENT", false, WIDEST_AGENT}, {"SLOTS", true, 0},
                                                 {"ATTEMPTS", true, 0},          {"BUSY", true, 0},
                                                 {"MEDIAN RUN", true, 0},        {0}};
    size_t count = schedule_agent_count(schedule);
    if (count < 2)
        return;
    page_heading(page, "Agents");
    page_table(page, columns);
    size_t shown = page_rows(page, count, USUAL_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const struct schedule_agent *agent = &SCHEDULE_AGENTS(schedule)[i];
        double room = (double)agent->slot_count * (double)schedule_active(schedule);
        page_cell(page, "%s", agent->name);
        page_cell(page, "%" PRIu32, agent->slot_count);
        page_cell(page, "%s", figure_count(agent->stint_count).text);
        page_cell(page, "%s", figure_percent((double)agent->busy, room).text);
        page_cell(page, "%s", agent->median ? schedule_time(agent->median).text : "-");
    }
    page_end_table(page, count - shown);
}

static void write_stints(const struct schedule *schedule, const struct buffer *positions,
                         struct page *page) {
    static const struct page_column columns[] = {{"TASK", false, 0},
                                                 {"ATTEMPT", true, 0},
                                                 {"AGENT", false, WIDEST_AGENT},
                                                 {"QUEUED", true, 0},
                                                 {"STARTED", true, 0},
                                                 {"RAN", true, 0},
                                                 {"OUTCOME", false, 0},
                                                 {0}};
    size_t count = BUFFER_COUNT(positions, uint32_t);
    size_t shown = page_rows(page, count, USUAL_ROWS);
    page_table(page, columns);
    for (size_t i = 0; i < shown; i++) {
        const struct stint *stint = schedule_pick(schedule, positions, i);
        page_cell(page, "%s", schedule_title(schedule, stint->task).text);
        page_cell(page, "%" PRIu32, stint->number);
        page_cell(page, "%s", SCHEDULE_AGENTS(schedule)[stint->agent].name);
        page_cell(page, "%s", schedule_time(stint->start - stint->ready).text);
        page_cell(page, "%s", schedule_time(stint->start).text);
        page_cell(page, "%s", schedule_time(stint_time(stint)).text);
        page_cell(page, "%s", stint_outcome(stint));
    }
    page_end_table(page, count - shown);
}

static void write_stragglers(const struct schedule *schedule, struct page *page) {
    if (schedule_stint_count(schedule) < 2 || schedule->is_gang)
        return;
    page_heading(page, "Stragglers");
    if (schedule->stragglers.size == 0)
        page_paragraph(page, "None.");
    else
        write_stints(schedule, &schedule->stragglers, page);
}

static void write_path(const struct schedule *schedule, struct page *page) {
    if (schedule_stint_count(schedule) < 2 || (schedule->is_gang && schedule->repeats == 0))
        return;
    page_heading(page, "Critical path of the tasks");
    page_paragraph(page, "%s ran for %s, %s of the job. No number of slots would shorten that.",
                   schedule->prerequisites.size ? "The longest chain of prerequisites"
                                                : "No task waits for another. The longest",
                   schedule_time(schedule->path_time).text,
                   figure_percent((double)schedule->path_time, (double)schedule->span).text);
    write_stints(schedule, &schedule->path, page);
}

void schedule_write(const struct analysis *analysis, struct page *page) {
    const struct schedule *schedule = analysis->schedule;
    if (!schedule)
        return;
    write_overview(schedule, page);
    if (schedule_stint_count(schedule) == 0) {
        page_paragraph(page, "No task has started.");
        return;
    }
    write_times(schedule, page);
    write_use(schedule, page);
    write_agents(schedule, page);
    write_stragglers(schedule, page);
    write_path(schedule, page);
}
