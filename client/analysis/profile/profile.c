#include "client/analysis/profile/profile.h"

#include <stdlib.h>

#include "client/analysis/profile/calls.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/profile/chronicle.h"

/* No date or time in an honest profile comes near it, and thousands of them can be added up. */
#define LONGEST (INT64_C(1) << 53)

enum {
    DEEPEST = 1024,
    MOST_NOTES = 32,
};

const char *const profile_kind_names[PROFILE_KINDS] = {"compute", "mpi", "io", "waiting", "idle"};

static const struct name gaps[] = {
    [PROFILE__GAP__GENERATED] = {.function = "[generated code]", .module = ""},
    [PROFILE__GAP__OMITTED] = {.function = "[...]", .module = ""},
    [PROFILE__GAP__UNSEEN] = {.function = "[no stack]", .module = ""},
    [PROFILE__GAP__KERNEL] = {.function = "[kernel I/O]", .module = ""},
};

struct module {
    const char *path;
    struct names_module *names;
};

struct node {
    struct descent descent;
    unsigned depth;
};

struct reading {
    struct profile *profile;
    struct profile_track track;
    struct buffer modules; /* struct module, by number from 1 */
    struct buffer nodes;   /* struct node, likewise */
};

static const char *text_of(struct profile *profile, ProtobufCBinaryData bytes) {
    return names_text(profile->names, (const char *)bytes.data, bytes.len);
}

static void take_module(struct reading *reading, const Wire__Module *stored) {
    struct module module = {.path = text_of(reading->profile, stored->path)};
    module.names = names_module(reading->profile->names, module.path, stored->build_id.data,
                                stored->build_id.len);
    MUST(buffer_append(&reading->modules, &module, sizeof module));
}

static const struct name *find_gap(uint64_t gap) {
    return &gaps[gap < COUNT_OF(gaps) ? gap : PROFILE__GAP__UNSEEN];
}

static bool take_node(struct reading *reading, uint32_t distance, uint32_t number,
                      uint64_t address) {
    struct profile *profile = reading->profile;
    size_t count = BUFFER_COUNT(&reading->nodes, struct node);
    if (distance > count || number > BUFFER_COUNT(&reading->modules, struct module))
        return false;
    const struct module *module =
        number ? &BUFFER_ITEMS(&reading->modules, struct module)[number - 1] : NULL;
    struct node node = {0};
    if (distance == 0) {
        node.descent = calls_begin(profile, module ? module->path : "[program]");
    } else {
        const struct name *name =
            module ? names_find(profile->names, module->names, address) : find_gap(address);
        node = BUFFER_ITEMS(&reading->nodes, struct node)[count - distance];
        node.descent = calls_descend(profile, node.descent, name);
    }
    node.depth++;
    MUST(buffer_append(&reading->nodes, &node, sizeof node));
    return node.depth <= DEEPEST;
}

static bool take_tally(struct reading *reading, const Profile__Slice *slice, size_t index) {
    uint32_t node = slice->nodes[index];
    if (node == 0 || node > BUFFER_COUNT(&reading->nodes, struct node) ||
        slice->times[index] > LONGEST)
        return false;
    struct descent descent = BUFFER_ITEMS(&reading->nodes, struct node)[node - 1].descent;
    struct profile_tally tally = {descent.tip->number, calls_judge(descent, slice->states[index]),
                                  (int64_t)slice->times[index]};
    MUST(buffer_append(&reading->track.tallies, &tally, sizeof tally));
    return true;
}

static bool take_slice(struct reading *reading, const Profile__Slice *stored) {
    struct profile_track *track = &reading->track;
    if (stored->n_states != stored->n_nodes || stored->n_times != stored->n_nodes ||
        stored->start < 0 || stored->start > LONGEST || stored->length <= 0 ||
        stored->length > LONGEST)
        return false;
    struct profile_slice slice = {
        .start = stored->start,
        .end = stored->start + stored->length,
        .cpu_time = stored->cpu_time,
        .memory = stored->memory,
        .read = stored->read,
        .written = stored->written,
        .first_tally = BUFFER_COUNT(&track->tallies, struct profile_tally),
        .tally_count = stored->n_nodes,
    };
    for (size_t i = 0; i < stored->n_nodes; i++)
        if (!take_tally(reading, stored, i))
            return false;
    MUST(buffer_append(&track->slices, &slice, sizeof slice));
    track->samples += stored->samples;

    struct profile *profile = reading->profile;
    profile->start = profile->end ? MIN(profile->start, slice.start) : slice.start;
    profile->end = MAX(profile->end, slice.end);
    return true;
}

static void take_note(struct profile *profile, const char *note) {
    size_t count = BUFFER_COUNT(&profile->notes, const char *);
    for (size_t i = 0; i < count; i++)
        if (BUFFER_ITEMS(&profile->notes, const char *)[i] == note)
            return;
    if (count < MOST_NOTES)
        CHRONICLE_PUSH(&profile->notes, const char *, note);
}

static bool take_record(void *context, const void *message) {
    struct reading *reading = context;
    const Profile__Record *record = message;
    if (record->n_node_modules != record->n_callers || record->n_addresses != record->n_callers)
        return false;
    for (size_t i = 0; i < record->n_modules; i++)
        take_module(reading, record->modules[i]);
    for (size_t i = 0; i < record->n_callers; i++)
        if (!take_node(reading, record->callers[i], record->node_modules[i], record->addresses[i]))
            return false;
    for (size_t i = 0; i < record->n_notes; i++)
        take_note(reading->profile, text_of(reading->profile, record->notes[i]));
    return !record->slice || take_slice(reading, record->slice);
}

static void free_track(struct profile_track *track) {
    buffer_free(&track->slices);
    buffer_free(&track->tallies);
}

bool profile_read(struct profile *profile, uint32_t task, const void *bytes, size_t size,
                  struct error *error) {
    struct reading reading = {.profile = profile, .track.task = task};
    bool is_read = chronicle_read(&chronicle_of_profile, bytes, size, take_record, &reading, error);
    if (reading.track.slices.size > 0)
        MUST(buffer_append(&profile->tracks, &reading.track, sizeof reading.track));
    else
        free_track(&reading.track);
    buffer_free(&reading.modules);
    buffer_free(&reading.nodes);
    return is_read;
}

static void free_parts(struct buffer *parts, struct index *by_key) {
    index_clear(by_key);
    buffer_free_pointers(parts);
}

void profile_free(struct profile *profile) {
    for (size_t i = 0; i < BUFFER_COUNT(&profile->tracks, struct profile_track); i++)
        free_track(&BUFFER_ITEMS(&profile->tracks, struct profile_track)[i]);
    buffer_free(&profile->tracks);
    buffer_free(&profile->notes);
    free_parts(&profile->functions, &profile->functions_by_key);
    free_parts(&profile->lines, &profile->lines_by_key);
    free_parts(&profile->calls, &profile->calls_by_key);
}

double profile_scope_share(struct profile_scope scope, const struct profile_slice *slice) {
    int64_t from = MAX(scope.from, slice->start);
    int64_t to = MIN(scope.to, slice->end);
    return from < to ? (double)(to - from) / (double)(slice->end - slice->start) : 0;
}
