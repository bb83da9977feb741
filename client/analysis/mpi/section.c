#include "client/analysis/mpi/section.h"

#include <stdio.h>

#include "client/analysis/lookup.h"
#include "client/analysis/recording.h"
#include "proto/model/trace_reader.h"

const char *const mpi_wait_names[] = {
    [WAIT_LATE_SENDER] = "late sender",
    [WAIT_LATE_RECEIVER] = "late receiver",
    [WAIT_COLLECTIVE] = "collective",
};

struct mpi_split mpi_split(const struct analysis *analysis) {
    const struct breakdown *breakdown = analysis->breakdown;
    return (struct mpi_split){{
        {"compute", "compute", breakdown->total.busy},
        {"waiting", "waiting for other ranks", breakdown->total.idle},
        {"mpi", "MPI", breakdown->total.overhead - breakdown->startup},
        {"io", "MPI-IO", breakdown->total.io},
        {"startup", "MPI_Init and MPI_Finalize", breakdown->startup},
    }};
}

bool mpi_has_places(const struct timeline *timeline) {
    for (uint32_t i = 0; i < timeline->site_count; i++) {
        if (timeline_has_place(timeline, i))
            return true;
    }
    return false;
}

static void add_unmatched(struct buffer *list, struct lookup *rows, struct unmatched one) {
    uint32_t *index =
        lookup_place(rows, lookup_pair(one.from, one.to), lookup_pair(one.site, one.is_stray));
    struct unmatched *row = lookup_item(index, list, &one, sizeof one);
    row->count++;
}

void mpi_list_unmatched(const struct timeline *timeline, struct buffer *list) {
    struct lookup rows = {0};
    for (uint32_t i = 0; i < timeline->message_count; i++) {
        const struct timeline_message *message = &timeline->messages[i];
        const struct timeline_channel *channel = &timeline->channels[message->channel];
        if (breakdown_is_unreceived(timeline, message))
            add_unmatched(list, &rows,
                          (struct unmatched){false, channel->from, channel->to, message->tag,
                                             timeline->calls[message->send].site, 0});
    }
    for (uint32_t i = 0; i < timeline->stray_count; i++) {
        const struct timeline_stray *stray = &timeline->strays[i];
        const struct timeline_channel *channel = &timeline->channels[stray->channel];
        if (breakdown_is_stray(timeline, stray))
            add_unmatched(list, &rows,
                          (struct unmatched){true, channel->from, channel->to, stray->tag,
                                             timeline->calls[stray->receive].site, 0});
    }
    for (uint32_t i = 0; i < timeline->pending_count; i++) {
        const struct timeline_pending *pending = &timeline->pendings[i];
        if (breakdown_is_unanswered(timeline, pending))
            add_unmatched(list, &rows,
                          (struct unmatched){true, (uint32_t)pending->peer, pending->rank,
                                             pending->tag, pending->site, 0});
    }
    lookup_free(&rows);
}

struct figure mpi_number_or_any(int32_t number) {
    struct figure figure = {"any"};
    if (number != TIMELINE_ANY)
        snprintf(figure.text, sizeof figure.text, "%d", number);
    return figure;
}

static void release(struct analysis *analysis) {
    hang_free(analysis->hang);
    critical_free(analysis->critical);
    breakdown_free(analysis->breakdown);
    timeline_free(analysis->timeline);
}

const struct section section_mpi = {
    .part = ANALYSIS_TRACE,
    .load = recording_load_job,
    .free = release,
    .find = mpi_find,
    .write = mpi_write,
    .json = mpi_json,
    .find_changes = mpi_find_changes,
    .write_changes = mpi_write_changes,
};

static bool recognizes(const uint8_t *bytes, size_t size) {
    return trace_has_signature(bytes, size);
}

static bool read_file(struct analysis *analysis, const uint8_t *bytes, size_t size,
                      struct error *error) {
    struct recording *recording = recording_new(analysis);
    struct recording_source source = {
        .path = analysis->title, .is_rank = true, .trace = bytes, .trace_size = size};
    if (recording_add(recording, &source, error))
        return recording_finish(recording, error);
    recording_free(recording);
    return false;
}

const struct importer importer_trace = {recognizes, read_file};
