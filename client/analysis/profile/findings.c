#include <stdlib.h>

#include "client/analysis/profile/section.h"
#include "common/memory.h"

#define HOT_SHARE 0.2
#define NOTABLE_SHARE 0.15 /* of the time, for a kind that is not computing */
#define FAIR_PART 0.1
#define UNEVEN 1.2 /* times the mean */

/* With fewer samples in a task than about this much time gives, unevenness may be chance. */
#define TELLING_SECONDS 0.5

/* Of those that belong to `function`, unless it is NULL. */
static const struct hotspot *find_hottest(const struct buffer *list, enum profile_kind kind,
                                          const struct profile_function *function) {
    const struct hotspot *hottest = NULL;
    BUFFER_EACH (item, list, const struct hotspot) {
        if ((!function || item->function == function) &&
            item->self_kinds[kind] > (hottest ? hottest->self_kinds[kind] : 0))
            hottest = item;
    }
    return hottest;
}

/* " Its hottest line is solve.c:42 (31.0%).", or "" if none has a fair part of `seconds`. The
 * caller frees it. */
static char *mention_line(const struct hotspots *hotspots, const char *lead, enum profile_kind kind,
                          const struct profile_function *function, double seconds) {
    const struct hotspot *line = find_hottest(&hotspots->lines, kind, function);
    if (!line || line->self_kinds[kind] < FAIR_PART * seconds)
        return must_copy("");
    return must_format(" %s is %s (%s).", lead, profile_line_label(line->line).text,
                       figure_percent(line->self_kinds[kind], hotspots->all.sum).text);
}

static void tell_of_computing(const struct hotspots *hotspots, struct findings *findings) {
    const struct hotspot *hottest = find_hottest(&hotspots->functions, PROFILE_COMPUTE, NULL);
    double share = hottest ? hottest->self_kinds[PROFILE_COMPUTE] / hotspots->all.sum : 0;
    if (!hottest || share < HOT_SHARE)
        return;
    bool has_source = hottest->function->file != NULL;
    char *line = mention_line(
        hotspots, has_source ? "Its hottest line" : "The program's hottest line", PROFILE_COMPUTE,
        has_source ? hottest->function : NULL, hottest->self_kinds[PROFILE_COMPUTE]);
    /* Computing is what a program is for, so it weighs less than the same time lost. */
    findings_add(findings, "hot-function", share / 2, "%s of the time goes to computing in %s.%s",
                 figure_percent(share, 1).text, profile_function_label(hottest->function).text,
                 line);
    free(line);
}

static void tell_of_kind(const struct hotspots *hotspots, enum profile_kind kind, const char *name,
                         const char *words, struct findings *findings) {
    const struct hotspot *hottest = find_hottest(&hotspots->functions, kind, NULL);
    double share = hotspots->kinds[kind].sum / hotspots->all.sum;
    if (!hottest || share < NOTABLE_SHARE)
        return;
    char *line =
        mention_line(hotspots, "The line with most of it", kind, NULL, hotspots->kinds[kind].sum);
    findings_add(findings, name, share, "%s of the time goes to %s, above all in %s.%s",
                 figure_percent(share, 1).text, words,
                 profile_function_label(hottest->function).text, line);
    free(line);
}

static void tell_of_imbalance(const struct hotspots *hotspots, struct findings *findings) {
    const struct hotspot_time *compute = &hotspots->kinds[PROFILE_COMPUTE];
    if (compute->most < TELLING_SECONDS || compute->most < UNEVEN * compute->mean)
        return;
    findings_add(findings, "uneven-compute", (compute->most - compute->mean) / hotspots->all.most,
                 "The work is uneven: rank %u computes for %s, and the mean rank for %s.",
                 compute->most_task, profile_seconds(compute->most).text,
                 profile_seconds(compute->mean).text);
}

void profile_tell(const struct analysis *analysis, struct findings *findings) {
    if (!analysis->profile)
        return;
    struct hotspots hotspots;
    hotspots_find(&hotspots, analysis->profile, PROFILE_WHOLE);
    if (hotspots.all.sum > 0) {
        tell_of_computing(&hotspots, findings);
        tell_of_kind(&hotspots, PROFILE_IO, "io-bound", "I/O", findings);
        tell_of_kind(&hotspots, PROFILE_WAITING, "waiting", "waiting", findings);
        /* A trace tells these exactly, and who is to blame. */
        if (!analysis->timeline)
            tell_of_kind(&hotspots, PROFILE_MPI, "mpi-bound", "MPI", findings);
        if (!analysis->timeline && analysis->is_gang)
            tell_of_imbalance(&hotspots, findings);
    }
    hotspots_free(&hotspots);
}
