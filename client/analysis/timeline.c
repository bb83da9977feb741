#include "client/analysis/timeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/guide.h"
#include "client/analysis/lookup.h"
#include "common/macros.h"
#include "common/text.h"

void timeline_free(struct timeline *timeline) {
    if (!timeline)
        return;
    for (uint32_t i = 0; i < timeline->rank_count; i++)
        free(timeline->ranks[i].host);
    for (uint32_t i = 0; i < timeline->function_count; i++)
        free(timeline->functions[i].name);
    for (uint32_t i = 0; i < timeline->site_count; i++) {
        free(timeline->sites[i].file);
        free(timeline->sites[i].caller);
        free(timeline->sites[i].module);
    }
    for (uint32_t i = 0; i < timeline->communicator_count; i++) {
        free(timeline->communicators[i].name);
        free(timeline->communicators[i].ranks);
    }
    for (uint32_t i = 0; i < timeline->phase_count; i++)
        free(timeline->phases[i]);
    void *arrays[] = {
        timeline->ranks,          timeline->lanes,    timeline->calls,         timeline->functions,
        timeline->sites,          timeline->channels, timeline->communicators, timeline->messages,
        timeline->strays,         timeline->parts,    timeline->collectives,   timeline->spans,
        (void *)timeline->phases, timeline->pendings, timeline->repeats,       timeline->totals,
        timeline->phase_totals,   timeline->traffic,
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    guide_free(timeline->guide);
    free(timeline);
}

/* ---- Calls */

uint32_t timeline_seek(const struct timeline *timeline, uint32_t lane, int64_t time) {
    uint32_t first = timeline->lanes[lane].first_call;
    return guide_seek(timeline, first, first + timeline->lanes[lane].call_count, time);
}

uint32_t timeline_lane_of(const struct timeline *timeline, uint32_t call) {
    const struct timeline_guide *guide = timeline->guide;
    uint32_t place = guide->lanes_by_mark[call / GUIDE_CALLS];
    while (place + 1 < guide->lane_count &&
           timeline->lanes[guide->lanes[place + 1]].first_call <= call)
        place++;
    return guide->lanes[place];
}

uint32_t timeline_rank_of(const struct timeline *timeline, uint32_t call) {
    return timeline->lanes[timeline_lane_of(timeline, call)].rank;
}

enum wait_kind timeline_wait_kind(const struct timeline *timeline, uint32_t call) {
    return timeline->guide->wait_kinds[call];
}

/* An origin that was over for most of the wait is not to blame: such ranks are taking turns. */
uint32_t timeline_culprit(const struct timeline *timeline, uint32_t call) {
    uint32_t origin = timeline->guide->origins[call];
    const struct timeline_call *calls = timeline->calls;
    bool is_to_blame = origin != TIMELINE_NONE &&
                       calls[origin].start - calls[call].start > timeline_idle(timeline, call) / 2;
    return is_to_blame ? origin : calls[call].cause;
}

/* ---- Usage */

/* The usage before `time`, from an origin that is the same throughout a lane. */
static struct usage usage_before(const struct timeline *timeline, uint32_t index, int64_t time) {
    const struct timeline_lane *lane = &timeline->lanes[index];
    const struct timeline_call *calls = timeline->calls;
    time = MAX(MIN(time, lane->end), lane->start);
    uint32_t reached = timeline_seek(timeline, index, time);
    struct guide_mark sum = timeline->guide->marks[reached / GUIDE_CALLS];
    for (uint32_t i = reached - reached % GUIDE_CALLS; i < reached; i++)
        guide_add(timeline, i, calls[i].end - calls[i].start, &sum);
    if (reached < lane->first_call + lane->call_count && calls[reached].start < time)
        guide_add(timeline, reached, time - calls[reached].start, &sum);
    return (struct usage){time - sum.mpi, sum.mpi - sum.idle - sum.io, sum.idle, sum.io};
}

struct usage timeline_usage(const struct timeline *timeline, uint32_t lane, struct window window) {
    struct usage before = usage_before(timeline, lane, window.start);
    struct usage after = usage_before(timeline, lane, MAX(window.start, window.end));
    return (struct usage){after.busy - before.busy, after.overhead - before.overhead,
                          after.idle - before.idle, after.io - before.io};
}

/* ---- Messages */

/* How many of a rank's batches arrived, or else left, before `time`. */
static uint64_t count_batches(const struct timeline_guide *guide, uint32_t rank, bool arrived,
                              int64_t time) {
    const struct guide_batch *batches = guide->batches;
    uint32_t first = guide->first_batches[rank];
    uint32_t end = guide->first_batches[rank + 1];
    return SEEK(i, first, end, (arrived ? batches[i].arrived : batches[i].left) < time) - first;
}

struct extent timeline_messages(const struct timeline *timeline, uint32_t rank,
                                struct window window) {
    const struct timeline_rank *sender = &timeline->ranks[rank];
    uint64_t first = count_batches(timeline->guide, rank, true, window.start) * GUIDE_MESSAGES;
    uint64_t end = count_batches(timeline->guide, rank, false, window.end) * GUIDE_MESSAGES;
    end = MIN(end, sender->message_count);
    return (struct extent){sender->first_message + (uint32_t)MIN(first, end),
                           sender->first_message + (uint32_t)end};
}

unsigned timeline_size_class(uint64_t bytes) {
    return bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
}

/* ---- Names */

struct place timeline_caller(const struct timeline *timeline, uint32_t site) {
    const char *name = timeline->sites[site].caller ?: "an unknown place";
    struct place place = {0};
    size_t length = 0;
    size_t scope = 0; /* where the last part begins */
    for (int depth = 0; *name && length < sizeof place.text - 1; name++) {
        depth += *name == '(' || *name == '<';
        if (depth > 0) {
            depth -= *name == ')' || *name == '>';
            continue;
        }
        place.text[length++] = *name;
        if (length >= 2 && name[0] == ':' && name[-1] == ':') {
            memmove(place.text, place.text + scope, length - scope);
            scope = length -= scope;
        }
    }
    place.text[length] = '\0';
    if (starts_with(place.text, "::")) /* it followed "(anonymous namespace)" */
        memmove(place.text, place.text + 2, length - 1);
    char *qualifier = strstr(place.text, " const");
    if (qualifier && strcmp(qualifier, " const") == 0)
        *qualifier = '\0';
    return place;
}

struct place timeline_place(const struct timeline *timeline, uint32_t site) {
    const struct timeline_site *known = &timeline->sites[site];
    if (!known->file)
        return timeline_caller(timeline, site);
    struct place place;
    snprintf(place.text, sizeof place.text, "%.110s:%u", basename(known->file), known->line);
    return place;
}

struct call_name timeline_call_name(const struct timeline *timeline, uint32_t site,
                                    const char *joint) {
    bool has_place = timeline_has_place(timeline, site);
    struct call_name name;
    snprintf(name.text, sizeof name.text, "%.60s%.8s%s", timeline_function_name(timeline, site),
             has_place ? joint : "", has_place ? timeline_place(timeline, site).text : "");
    return name;
}

const char *timeline_function_name(const struct timeline *timeline, uint32_t site) {
    return timeline->functions[timeline->sites[site].function].name;
}
