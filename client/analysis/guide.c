#include "client/analysis/guide.h"

#include <stdlib.h>

#include "client/analysis/lookup.h"
#include "common/macros.h"

static int by_first_call(const void *left, const void *right, void *context) {
    const struct timeline_lane *lanes = context;
    return ASCENDING(lanes[*(const uint32_t *)left].first_call,
                     lanes[*(const uint32_t *)right].first_call);
}

void guide_begin(struct timeline *timeline) {
    struct timeline_guide *guide = timeline->guide = NEW(struct timeline_guide);
    const struct timeline_lane *lanes = timeline->lanes;
    guide->lanes = must_allocate(timeline->lane_count, sizeof *guide->lanes);
    for (uint32_t i = 0; i < timeline->lane_count; i++) {
        if (lanes[i].call_count > 0 || lanes[i].unfinished != TIMELINE_NONE)
            guide->lanes[guide->lane_count++] = i;
    }
    qsort_r(guide->lanes, guide->lane_count, sizeof *guide->lanes, by_first_call, timeline->lanes);

    size_t marks = timeline->call_count / GUIDE_CALLS + 1;
    guide->lanes_by_mark = must_allocate(marks, sizeof *guide->lanes_by_mark);
    for (uint32_t mark = 0, place = 0; mark < marks; mark++) {
        while (place + 1 < guide->lane_count &&
               lanes[guide->lanes[place + 1]].first_call <= mark * GUIDE_CALLS)
            place++;
        guide->lanes_by_mark[mark] = place;
    }
}

static void place_marks(const struct timeline *timeline, struct timeline_guide *guide) {
    guide->is_io = must_allocate(timeline->site_count, sizeof *guide->is_io);
    for (uint32_t i = 0; i < timeline->site_count; i++)
        guide->is_io[i] = timeline->functions[timeline->sites[i].function].kind == FUNCTION_IO;
    guide->marks = must_allocate(timeline->call_count / GUIDE_CALLS + 1, sizeof *guide->marks);
    struct guide_mark sum = {0};
    for (uint32_t i = 0; i < timeline->call_count; i++) {
        guide_expect_cause(timeline, i);
        guide_add(timeline, i, timeline->calls[i].end - timeline->calls[i].start, &sum);
        if ((i + 1) % GUIDE_CALLS == 0)
            guide->marks[(i + 1) / GUIDE_CALLS] = sum;
    }
}

static void add_batches(const struct timeline *timeline, const struct timeline_rank *rank,
                        struct buffer *all) {
    const struct timeline_message *messages = timeline->messages;
    size_t first = BUFFER_COUNT(all, struct guide_batch);
    int64_t arrived = INT64_MIN;
    for (uint32_t done = 0; done < rank->message_count; done += GUIDE_MESSAGES) {
        int64_t left = INT64_MAX;
        for (uint32_t i = done; i < MIN(done + GUIDE_MESSAGES, rank->message_count); i++) {
            const struct timeline_message *message = &messages[rank->first_message + i];
            guide_expect_message(timeline, rank->first_message + i);
            int64_t start = timeline->calls[message->send].start;
            int64_t end =
                message->received == TIMELINE_NONE ? start : timeline->calls[message->received].end;
            left = MIN(left, start);
            arrived = MAX(arrived, end);
        }
        *PUSH(all, struct guide_batch) = (struct guide_batch){arrived, left};
    }
    struct guide_batch *batches = BUFFER_ITEMS(all, struct guide_batch);
    for (size_t i = BUFFER_COUNT(all, struct guide_batch); i > first + 1; i--)
        batches[i - 2].left = MIN(batches[i - 2].left, batches[i - 1].left);
}

void guide_finish(struct timeline *timeline) {
    struct timeline_guide *guide = timeline->guide;
    place_marks(timeline, guide);
    struct buffer batches = {0};
    guide->first_batches = must_allocate(timeline->rank_count + 1, sizeof *guide->first_batches);
    for (uint32_t i = 0; i < timeline->rank_count; i++) {
        add_batches(timeline, &timeline->ranks[i], &batches);
        guide->first_batches[i + 1] = (uint32_t)BUFFER_COUNT(&batches, struct guide_batch);
    }
    guide->batches = BUFFER_ITEMS(&batches, struct guide_batch);
}

uint32_t guide_seek(const struct timeline *timeline, uint32_t first, uint32_t end, int64_t time) {
    return SEEK(i, first, end, timeline->calls[i].end < time);
}

void guide_free(struct timeline_guide *guide) {
    if (!guide)
        return;
    free(guide->wait_kinds);
    free(guide->origins);
    free(guide->is_io);
    free(guide->marks);
    free(guide->batches);
    free(guide->first_batches);
    free(guide->lanes);
    free(guide->lanes_by_mark);
    free(guide);
}
