#include "client/analysis/profile/metrics.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"

const char *const metric_names[METRICS] = {"compute", "mpi",    "io",   "waiting",
                                           "cpu",     "memory", "read", "written"};

/* One task's share of a bin. */
struct portion {
    double time;
    double integrals[METRICS];
};

struct binning {
    struct profile_scope scope;
    double width;
    size_t count;
    struct portion *portions;
    size_t first; /* of the portions that the task at hand has touched */
    size_t end;
};

static void measure(const struct profile_track *track, const struct profile_slice *slice,
                    double values[METRICS]) {
    double length = (double)(slice->end - slice->start);
    const struct profile_tally *tallies = BUFFER_ITEMS(&track->tallies, struct profile_tally);
    for (size_t i = slice->first_tally; i < slice->first_tally + slice->tally_count; i++)
        if (tallies[i].kind != PROFILE_IDLE)
            values[tallies[i].kind] += (double)tallies[i].time / length;
    values[METRIC_CPU] = (double)slice->cpu_time / length;
    values[METRIC_MEMORY] = (double)slice->memory;
    values[METRIC_READ] = (double)slice->read * SECOND / length;
    values[METRIC_WRITTEN] = (double)slice->written * SECOND / length;
}

static void spread(struct binning *binning, const struct profile_track *track,
                   const struct profile_slice *slice) {
    struct profile_scope scope = binning->scope;
    double from = (double)MAX(slice->start, scope.from) - (double)scope.from;
    double to = (double)MIN(slice->end, scope.to) - (double)scope.from;
    double values[METRICS] = {0};
    measure(track, slice, values);
    for (size_t i = (size_t)(from / binning->width);
         i < binning->count && (double)i * binning->width < to; i++) {
        double time =
            MIN(to, (double)(i + 1) * binning->width) - MAX(from, (double)i * binning->width);
        binning->portions[i].time += time;
        for (int metric = 0; metric < METRICS; metric++)
            binning->portions[i].integrals[metric] += time * values[metric];
        binning->first = MIN(binning->first, i);
        binning->end = MAX(binning->end, i + 1);
    }
}

static void add_portion(struct metrics_bin *bin, const struct portion *portion) {
    bin->tasks++;
    for (int metric = 0; metric < METRICS; metric++) {
        double value = portion->integrals[metric] / portion->time;
        __auto_type across = &bin->values[metric];
        across->least = bin->tasks > 1 ? MIN(across->least, value) : value;
        across->mean += (value - across->mean) / bin->tasks;
        across->most = MAX(across->most, value);
    }
}

static void add_track(struct binning *binning, const struct profile_track *track,
                      struct metrics_bin *bins) {
    const struct profile_slice *slices = BUFFER_ITEMS(&track->slices, struct profile_slice);
    binning->first = binning->count;
    binning->end = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&track->slices, struct profile_slice); i++)
        if (profile_scope_share(binning->scope, &slices[i]) > 0)
            spread(binning, track, &slices[i]);
    for (size_t i = binning->first; i < binning->end; i++) {
        if (binning->portions[i].time > 0)
            add_portion(&bins[i], &binning->portions[i]);
        binning->portions[i] = (struct portion){0};
    }
}

void metrics_over_time(const struct profile *profile, struct profile_scope scope,
                       struct metrics_bin *bins, size_t count) {
    if (count == 0)
        return;
    memset(bins, 0, count * sizeof *bins);
    struct binning binning = {
        .scope = scope,
        .width = ((double)scope.to - (double)scope.from) / (double)count,
        .count = count,
        .portions = must_allocate(count, sizeof(struct portion)),
    };
    BUFFER_EACH (track, &profile->tracks, const struct profile_track)
        add_track(&binning, track, bins);
    free(binning.portions);
}

struct metrics_totals metrics_add_up(const struct profile *profile) {
    struct metrics_totals totals = {0};
    BUFFER_EACH (track, &profile->tracks, const struct profile_track) {
        totals.samples += track->samples;
        BUFFER_EACH (slice, &track->slices, const struct profile_slice) {
            totals.cpu_seconds += (double)slice->cpu_time / SECOND;
            totals.read += slice->read;
            totals.written += slice->written;
            totals.peak_memory = MAX(totals.peak_memory, slice->memory);
        }
    }
    return totals;
}
