/* Processes find their places among the ranks here. A run is usually one MPI_COMM_WORLD, but tasks
 * may each start their own, or several in turn. Those are numbered one after another. */
#include "client/analysis/recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/figure.h"
#include "client/analysis/mpi/playback.h"
#include "client/analysis/mpi/ranks.h"
#include "common/macros.h"
#include "proto/model/trace_reader.h"

enum {
    MOST_COMPLAINTS = 3, /* about sources that cannot be read */
    MOST_WORLDS = 4,     /* that a note lists */
};

struct world {
    uint32_t first;
    uint32_t size;
    char *program;
};

struct recording {
    struct analysis *analysis;
    struct stage stage;
    struct buffer worlds;
    struct lookup worlds_by_turn; /* by scope and size, and how many such came before */
    struct lookup turns;          /* by scope and size, and rank: how many, less one */
    uint32_t rank_count;
    uint32_t complaints;
    bool has_files;
    uint64_t limit; /* that some process reached */
    bool is_out_of_space;

    const struct recording_source *source;
    struct playback playback;
    bool is_playing;
    uint64_t playback_limit;
};

struct recording *recording_new(struct analysis *analysis) {
    struct recording *recording = NEW(struct recording);
    recording->analysis = analysis;
    recording->stage = (struct stage){.builder = builder_new(0), .names = names_new()};
    return recording;
}

void recording_free(struct recording *recording) {
    if (!recording)
        return;
    struct stage *stage = &recording->stage;
    builder_free(stage->builder);
    names_free(stage->names);
    buffer_free(&stage->site_names);
    buffer_free(&stage->offsets);
    lookup_free(&stage->sites);
    lookup_free(&stage->offsets_by_clock);
    for (size_t i = 0; i < BUFFER_COUNT(&recording->worlds, struct world); i++)
        free(BUFFER_ITEMS(&recording->worlds, struct world)[i].program);
    buffer_free(&recording->worlds);
    lookup_free(&recording->worlds_by_turn);
    lookup_free(&recording->turns);
    free(recording);
}

static const struct world *find_world(struct recording *recording,
                                      const struct trace_process *process, struct error *error) {
    const struct recording_source *source = recording->source;
    uint64_t kind = lookup_pair(source->is_rank ? TIMELINE_NONE : source->task, process->size);
    uint32_t turn = ++*lookup_place(&recording->turns, kind, process->rank);
    uint32_t *index = lookup_place(&recording->worlds_by_turn, kind, turn);
    if (*index == TIMELINE_NONE) {
        if (process->size > BUILDER_MOST_RANKS - recording->rank_count) {
            fail(error, ERROR_LIMIT, "a report takes at most %d ranks", BUILDER_MOST_RANKS);
            return NULL;
        }
        recording->rank_count += process->size;
        *index = (uint32_t)BUFFER_COUNT(&recording->worlds, struct world);
        *PUSH(&recording->worlds, struct world) = (struct world){
            builder_add_ranks(recording->stage.builder, process->size), process->size,
            must_format("%.*s", (int)MIN(process->program.size, PATH_MAX), process->program.at)};
    }
    return &BUFFER_ITEMS(&recording->worlds, struct world)[*index];
}

static void end_process(struct recording *recording, bool is_damaged) {
    struct playback *playback = &recording->playback;
    if (!recording->is_playing)
        return;
    recording->is_playing = false;
    playback_end(playback, is_damaged);
    free((char *)playback->rank.host);
    if (playback->is_full && playback->shortage == TRACE_NO_SPACE)
        recording->is_out_of_space = true;
    else if (playback->is_full)
        recording->limit = recording->playback_limit;
}

static bool begin_process(struct recording *recording, const struct trace_process *process,
                          struct error *error) {
    end_process(recording, false);
    const struct recording_source *source = recording->source;
    const struct world *world = find_world(recording, process, error);
    if (!world)
        return false;
    recording->playback = (struct playback){
        .stage = &recording->stage,
        .rank = {.rank = world->first + process->rank,
                 .task = source->path ? process->rank : source->task,
                 .host =
                     must_format("%.*s", (int)MIN(process->host.size, NAME_MAX), process->host.at),
                 .clock = process->clock,
                 .is_running = source->is_running},
        .world = world->first,
        .world_size = world->size,
        .alive_until = source->end,
    };
    recording->playback_limit = process->limit;
    return recording->is_playing = true;
}

static bool visit(void *context, const struct trace_event *event, struct error *error) {
    struct recording *recording = context;
    if (event->kind == TRACE_PROCESS)
        return begin_process(recording, &event->process, error);
    playback_take(&recording->playback, event);
    return true;
}

static void complain(struct recording *recording, const char *problem, const char *outcome) {
    const struct recording_source *source = recording->source;
    char *name = source->path ? must_copy(source->path) : must_format("Task %u", source->task);
    if (recording->complaints++ < MOST_COMPLAINTS)
        analysis_note(recording->analysis, "%s: %s. %s", name, problem, outcome);
    free(name);
}

bool recording_add(struct recording *recording, const struct recording_source *source,
                   struct error *error) {
    recording->source = source;
    recording->has_files |= source->path != NULL;
    struct error failure;
    if (source->names_size > 0 &&
        !names_read(recording->stage.names, source->names, source->names_size, &failure))
        complain(recording, failure.message, "Some calls have no source line.");
    bool is_whole = trace_read(source->trace, source->trace_size, visit, recording, &failure);
    bool has_part = recording->is_playing;
    end_process(recording, !is_whole);
    if (!is_whole && (failure.code == ERROR_VERSION || failure.code == ERROR_MEMORY))
        return fail_as(error, &failure);
    if (!is_whole)
        complain(recording, failure.message,
                 has_part ? "What came before that is counted." : "It is left out.");
    return true;
}

/* ---- Finishing */

static void place_sites(struct recording *recording) {
    struct stage *stage = &recording->stage;
    struct error error;
    if (recording->has_files && !names_look_up(stage->names, &error))
        analysis_note(recording->analysis, "Calls have no source lines: %s.", error.message);
    const char *const *notes;
    for (size_t i = 0, count = names_notes(stage->names, &notes); i < count; i++)
        analysis_note(recording->analysis, "Some calls have no source line: %s.", notes[i]);
    for (uint32_t i = 0; i < BUFFER_COUNT(&stage->site_names, const struct name *); i++) {
        const struct name *name = BUFFER_ITEMS(&stage->site_names, const struct name *)[i];
        if (!name)
            continue;
        name = names_own(name);
        char *caller = *name->function == '['
                           ? must_format("%s+%#" PRIx64, basename(name->module), name->address)
                           : must_copy(name->function);
        builder_place_site(stage->builder, i,
                           (struct builder_place){caller, name->file, name->line, name->module});
        free(caller);
    }
}

static void note_worlds(const struct recording *recording) {
    size_t count = BUFFER_COUNT(&recording->worlds, struct world);
    if (count < 2)
        return;
    struct buffer list = {0};
    for (size_t i = 0; i < MIN(count, MOST_WORLDS); i++) {
        const struct world *world = &BUFFER_ITEMS(&recording->worlds, struct world)[i];
        MUST(buffer_format(&list, "%s%s has %u", i ? ", " : "", basename(world->program),
                           world->first));
        if (world->size > 1)
            MUST(buffer_format(&list, "-%u", world->first + world->size - 1));
    }
    analysis_note(recording->analysis,
                  "%zu MPI programs were run, and their ranks are numbered in turn: %s%s.", count,
                  (const char *)list.data, count > MOST_WORLDS ? ", and so on" : "");
    buffer_free(&list);
}

static bool has_totals(const struct timeline_rank *rank) {
    return rank->has_totals;
}

static bool is_missing(const struct timeline_rank *rank) {
    return rank->ending == RANK_MISSING;
}

static bool is_cut_short(const struct timeline_rank *rank) {
    return rank->ending == RANK_STOPPED && !rank->is_running;
}

static void note_totals(const struct recording *recording, const struct timeline *timeline) {
    char *ranks = ranks_that(timeline, has_totals);
    if (!ranks)
        return;
    int64_t first = INT64_MAX;
    for (uint32_t i = 0; i < timeline->rank_count; i++) {
        if (timeline->ranks[i].has_totals)
            first = MIN(first, timeline->lanes[timeline->ranks[i].first_lane].end);
    }
    char *why = recording->is_out_of_space
                    ? must_copy("ran out of disk space")
                    : must_format("reached its limit of %s", figure_bytes(recording->limit).text);
    analysis_note(
        recording->analysis,
        "The trace of %s %s after %s, and fell back to totals. Counts, bytes and times in "
        "MPI are exact for the whole run. Waits and the critical path cover only that "
        "first part, and later waiting counts as overhead.",
        ranks, why, figure_time(first).text);
    free(why);
    free(ranks);
}

static void note_gaps(const struct recording *recording, const struct timeline *timeline) {
    struct analysis *analysis = recording->analysis;
    if (recording->complaints > MOST_COMPLAINTS)
        analysis_note(analysis, "%u more traces are damaged.",
                      recording->complaints - MOST_COMPLAINTS);
    if (!timeline)
        return;
    note_worlds(recording);
    char *missing = ranks_that(timeline, is_missing);
    if (missing)
        analysis_note(analysis, "There is no trace of %s.", missing);
    char *cut = ranks_that(timeline, is_cut_short);
    if (cut)
        analysis_note(analysis, "The trace of %s stops before the end of MPI_Finalize.", cut);
    free(missing);
    free(cut);
    note_totals(recording, timeline);
}

bool recording_finish(struct recording *recording, struct error *error) {
    struct timeline *timeline = NULL;
    bool done = true;
    if (recording->rank_count > 0) {
        place_sites(recording);
        done = (timeline = builder_finish(recording->stage.builder, error));
        recording->stage.builder = NULL;
    }
    note_gaps(recording, timeline);
    if (timeline)
        analysis_set_timeline(recording->analysis, timeline);
    recording_free(recording);
    return done;
}
