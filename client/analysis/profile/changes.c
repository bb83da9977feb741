/* --compare. Functions are matched by name, since the two runs may be of different builds. Times
 * are those of the mean task, so that runs on different numbers of ranks can be compared. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/profile/section.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    USUAL_ROWS = 12,
    WIDEST_FUNCTION = 52,
    FINDINGS = 2,
};

struct change {
    const struct profile_function *function;
    double before;
    double now;
};

struct comparison {
    struct hotspots before;
    struct hotspots now;
    struct buffer changes; /* the greatest first */
};

static int compare_names(const void *first, const void *second) {
    return strcmp(((const struct change *)first)->function->name,
                  ((const struct change *)second)->function->name);
}

static double size_of(const struct change *change) {
    return fabs(change->now - change->before);
}

static int compare_sizes(const void *first, const void *second) {
    double difference = size_of(second) - size_of(first);
    return difference != 0 ? ASCENDING(difference, 0) : compare_names(first, second);
}

static void add_run(struct buffer *changes, const struct hotspots *run, bool is_now) {
    BUFFER_EACH (item, &run->functions, const struct hotspot) {
        struct change change = {.function = item->function};
        *(is_now ? &change.now : &change.before) = item->self.mean;
        if (item->self.mean > 0)
            MUST(buffer_append(changes, &change, sizeof change));
    }
}

static void compare(struct comparison *comparison, const struct profile *now,
                    const struct profile *before) {
    hotspots_find(&comparison->before, before, PROFILE_WHOLE);
    hotspots_find(&comparison->now, now, PROFILE_WHOLE);
    struct buffer *changes = &comparison->changes;
    *changes = (struct buffer){0};
    add_run(changes, &comparison->before, false);
    add_run(changes, &comparison->now, true);
    if (changes->size == 0)
        return;

    struct change *items = BUFFER_ITEMS(changes, struct change);
    size_t kept = 1;
    qsort(items, BUFFER_COUNT(changes, struct change), sizeof *items, compare_names);
    for (size_t i = 1; i < BUFFER_COUNT(changes, struct change); i++) {
        if (compare_names(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
            continue;
        }
        items[kept - 1].before += items[i].before;
        items[kept - 1].now += items[i].now;
    }
    changes->size = kept * sizeof *items;
    qsort(items, kept, sizeof *items, compare_sizes);
}

static void free_comparison(struct comparison *comparison) {
    hotspots_free(&comparison->before);
    hotspots_free(&comparison->now);
    buffer_free(&comparison->changes);
}

void profile_tell_changes(const struct analysis *analysis, const struct analysis *other,
                          struct findings *findings) {
    if (!analysis->profile || !other->profile)
        return;
    struct comparison comparison;
    compare(&comparison, analysis->profile, other->profile);
    double whole = MAX(comparison.before.all.mean, comparison.now.all.mean);
    for (size_t i = 0; i < MIN(BUFFER_COUNT(&comparison.changes, struct change), FINDINGS); i++) {
        const struct change *change = &BUFFER_ITEMS(&comparison.changes, struct change)[i];
        bool is_slower = change->now > change->before;
        if (size_of(change) >= FINDING_SLIGHT * whole)
            findings_add(findings, is_slower ? "slower-function" : "faster-function",
                         size_of(change) / whole, "%s takes %s %s%s: %s, where it took %s.",
                         profile_function_label(change->function).text,
                         profile_seconds(size_of(change)).text, is_slower ? "more" : "less",
                         comparison.now.tasks + comparison.before.tasks > 2 ? " in the mean task"
                                                                            : "",
                         profile_seconds(change->now).text, profile_seconds(change->before).text);
    }
    free_comparison(&comparison);
}

static void write_row(const char *label, double before, double now, struct page *page) {
    page_cell(page, "%s", label);
    page_cell(page, "%s", profile_seconds(before).text);
    page_cell(page, "%s", profile_seconds(now).text);
    page_cell(page, "%s", figure_change(now, before).text);
}

void profile_write_changes(const struct analysis *analysis, const struct analysis *other,
                           struct page *page) {
    if (!analysis->profile && !other->profile)
        return;
    page_heading(page, "Profile of the mean task");
    if (!analysis->profile || !other->profile) {
        page_paragraph(page, "Only %s has one.", (analysis->profile ? analysis : other)->title);
        return;
    }
    struct comparison comparison;
    compare(&comparison, analysis->profile, other->profile);
    struct page_column columns[] = {{"KIND", false, page->is_full ? 0 : WIDEST_FUNCTION},
                                    {"BEFORE", true, 0},
                                    {"NOW", true, 0},
                                    {"CHANGE", true, 0},
                                    {0}};
    page_table(page, columns);
    for (int kind = 0; kind < PROFILE_IDLE; kind++)
        write_row(profile_kind_titles[kind], comparison.before.kinds[kind].mean,
                  comparison.now.kinds[kind].mean, page);
    page_end_table(page, 0);

    size_t count = BUFFER_COUNT(&comparison.changes, struct change);
    size_t shown = page_rows(page, count, USUAL_ROWS);
    columns->title = "FUNCTION";
    page_heading(page, "Functions whose own time changed most");
    page_table(page, columns);
    for (size_t i = 0; i < shown; i++) {
        const struct change *change = &BUFFER_ITEMS(&comparison.changes, struct change)[i];
        write_row(profile_function_label(change->function).text, change->before, change->now, page);
    }
    page_end_table(page, count - shown);
    free_comparison(&comparison);
}
