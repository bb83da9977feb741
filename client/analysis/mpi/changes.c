/* What changed between two traces. Times are the mean rank's, so runs of any two sizes compare. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/lookup.h"
#include "client/analysis/mpi/section.h"
#include "common/macros.h"

enum {
    BEFORE,
    NOW,
    USUAL_ROWS = 6,
};

struct change {
    char *name;
    int64_t times[2];
    uint64_t counts[2];
};

struct changes {
    struct buffer rows; /* struct change */
    struct lookup by_name;
};

static void add(struct changes *changes, const char *name, int side, int64_t time, uint64_t count) {
    struct change *change = lookup_item(lookup_place_text(&changes->by_name, name, strlen(name)),
                                        &changes->rows, &(struct change){0}, sizeof *change);
    change->name = change->name ?: must_copy(name);
    change->times[side] += time;
    change->counts[side] += count;
}

typedef void gatherer(struct changes *changes, const struct analysis *run, int side);

static int64_t mean(const struct analysis *run, int64_t time) {
    return time / run->timeline->rank_count;
}

static void gather_split(struct changes *changes, const struct analysis *run, int side) {
    struct mpi_split split = mpi_split(run);
    for (size_t i = 0; i < COUNT_OF(split.portions); i++)
        add(changes, split.portions[i].name, side, mean(run, split.portions[i].time), 0);
}

static void gather_functions(struct changes *changes, const struct analysis *run, int side) {
    for (size_t i = 0; i < run->breakdown->function_count; i++) {
        const struct breakdown_calls *calls = &run->breakdown->functions[i];
        add(changes, run->timeline->functions[calls->index].name, side,
            mean(run, calls->time.total), calls->count);
    }
}

static void gather_phases(struct changes *changes, const struct analysis *run, int side) {
    for (size_t i = 0; i < run->breakdown->phase_count; i++) {
        const struct breakdown_calls *calls = &run->breakdown->phases[i];
        add(changes, run->timeline->phases[calls->index], side, mean(run, calls->time.total),
            calls->count);
    }
}

/* An edit moves lines, so sites go by the function that they are in. */
static void gather_sites(struct changes *changes, const struct analysis *run, int side) {
    const struct timeline *timeline = run->timeline;
    for (size_t i = 0; i < run->breakdown->site_count; i++) {
        const struct breakdown_calls *calls = &run->breakdown->sites[i];

        char *name =
            must_format("%s in %s", timeline_function_name(timeline, calls->index),
                        (timeline->sites[calls->index].caller ? timeline_caller : timeline_place)(
                            timeline, calls->index)
                            .text);
        add(changes, name, side, mean(run, calls->time.total), calls->count);
        free(name);
    }
}

static int64_t growth(const struct change *change) {
    return change->times[NOW] - change->times[BEFORE];
}

static int by_growth(const void *left, const void *right) {
    return ASCENDING(fabs((double)growth(right)), fabs((double)growth(left)))
               ?: strcmp(((const struct change *)left)->name, ((const struct change *)right)->name);
}

/* The largest change comes first. */
static struct changes gather(gatherer *gather_run, const struct analysis *now,
                             const struct analysis *before) {
    struct changes changes = {0};
    gather_run(&changes, before, BEFORE);
    gather_run(&changes, now, NOW);
    lookup_free(&changes.by_name);
    SORT(BUFFER_ITEMS(&changes.rows, struct change), BUFFER_COUNT(&changes.rows, struct change),
         by_growth);
    return changes;
}

static void changes_free(struct changes *changes) {
    for (size_t i = 0; i < BUFFER_COUNT(&changes->rows, struct change); i++)
        free(BUFFER_ITEMS(&changes->rows, struct change)[i].name);
    buffer_free(&changes->rows);
}

/* ---- Findings */

static void tell_largest(gatherer *gather_run, const char *kind, const char *opening,
                         const struct analysis *now, const struct analysis *before,
                         struct findings *findings) {
    struct changes changes = gather(gather_run, now, before);
    const struct change *largest = BUFFER_ITEMS(&changes.rows, struct change);
    double longer = (double)MAX(MAX(now->timeline->duration, before->timeline->duration), 1);
    double weight = largest ? fabs((double)growth(largest)) / longer : 0;
    if (largest && weight >= FINDING_SLIGHT)
        findings_add(findings, kind, MIN(weight, 0.99), "%s %s: from %s to %s for the mean rank.",
                     opening, largest->name, figure_time(largest->times[BEFORE]).text,
                     figure_time(largest->times[NOW]).text);
    changes_free(&changes);
}

void mpi_find_changes(const struct analysis *now, const struct analysis *before,
                      struct findings *findings) {
    if (!now->timeline != !before->timeline)
        findings_add(findings, "untraced", FINDING_SLIGHT,
                     "Only %s has a trace, so MPI calls cannot be compared.",
                     now->timeline ? now->title : before->title);
    if (!now->timeline || !before->timeline)
        return;
    if (!now->hang->stuck_count != !before->hang->stuck_count)
        findings_add(findings, "deadlock", FINDING_FATAL, "Only %s ends in a deadlock.",
                     now->hang->stuck_count ? now->title : before->title);
    int64_t took = now->timeline->duration;
    int64_t had_taken = before->timeline->duration;

    findings_add(findings, "duration", 1, "The run takes %s, against %s before (%s).",
                 figure_time(took).text, figure_time(had_taken).text,
                 figure_change((double)took, (double)had_taken).text);
    tell_largest(gather_split, "split", "The time that changed most is", now, before, findings);
    bool has_places = mpi_has_places(now->timeline) && mpi_has_places(before->timeline);
    tell_largest(has_places ? gather_sites : gather_functions, "call",
                 "The call that changed most is", now, before, findings);
    tell_largest(gather_phases, "phase", "The phase that changed most is", now, before, findings);
}

/* ---- Tables */

static void write_row(struct page *page, const char *name, struct figure (*spell)(uint64_t),
                      uint64_t before, uint64_t now) {
    page_cell(page, "%s", name);
    page_cell(page, "%s", spell(before).text);
    page_cell(page, "%s", spell(now).text);
    page_cell(page, "%s", figure_change((double)now, (double)before).text);
}

static struct figure spell_time(uint64_t time) {
    return figure_time((int64_t)time);
}

static void write_whole(const struct analysis *now, const struct analysis *before,
                        struct page *page) {
    static const struct page_column columns[] = {
        {.title = ""}, {"BEFORE", true, 0}, {"NOW", true, 0}, {"CHANGE", true, 0}, {0}};
    page_heading(page, "The traces, with the mean rank's time");
    page_table(page, columns);
    write_row(page, "ranks", figure_count, before->timeline->rank_count, now->timeline->rank_count);
    write_row(page, "length", spell_time, (uint64_t)before->timeline->duration,
              (uint64_t)now->timeline->duration);
    struct changes changes = gather(gather_split, now, before);
    BUFFER_EACH (change, &changes.rows, const struct change) {
        if (change->times[BEFORE] || change->times[NOW])
            write_row(page, change->name, spell_time, (uint64_t)change->times[BEFORE],
                      (uint64_t)change->times[NOW]);
    }
    changes_free(&changes);
    write_row(page, "MPI calls", figure_count, before->breakdown->call_count,
              now->breakdown->call_count);
    write_row(page, "messages", figure_count, before->breakdown->message_count,
              now->breakdown->message_count);
    write_row(page, "bytes in messages", figure_bytes, before->breakdown->message_bytes,
              now->breakdown->message_bytes);
    page_end_table(page, 0);
}

static void write_changes(gatherer *gather_run, const char *heading, const struct analysis *now,
                          const struct analysis *before, struct page *page) {
    static const struct page_column columns[] = {{"", false, 44},
                                                 {"BEFORE", true, 0},
                                                 {"NOW", true, 0},
                                                 {"CHANGE", true, 0},
                                                 {"COUNT BEFORE", true, 0},
                                                 {"COUNT NOW", true, 0},
                                                 {0}};
    struct changes changes = gather(gather_run, now, before);
    size_t count = BUFFER_COUNT(&changes.rows, struct change);
    size_t shown = page_rows(page, count, USUAL_ROWS);
    if (count > 0) {
        page_heading(page, "%s", heading);
        page_table(page, columns);
        for (size_t i = 0; i < shown; i++) {
            const struct change *change = &BUFFER_ITEMS(&changes.rows, struct change)[i];
            write_row(page, change->name, spell_time, (uint64_t)change->times[BEFORE],
                      (uint64_t)change->times[NOW]);
            page_cell(page, "%s", figure_count(change->counts[BEFORE]).text);
            page_cell(page, "%s", figure_count(change->counts[NOW]).text);
        }
        page_end_table(page, count - shown);
    }
    changes_free(&changes);
}

void mpi_write_changes(const struct analysis *now, const struct analysis *before,
                       struct page *page) {
    if (!now->timeline || !before->timeline)
        return;
    write_whole(now, before, page);
    write_changes(gather_phases, "Phases that changed most", now, before, page);
    write_changes(gather_functions, "MPI calls that changed most", now, before, page);
    if (mpi_has_places(now->timeline) && mpi_has_places(before->timeline))
        write_changes(gather_sites, "MPI call sites that changed most", now, before, page);
}
