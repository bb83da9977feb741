#include "client/analysis/profile/weights.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"

void weights_init(struct weights *weights, size_t count) {
    *weights = (struct weights){.all = must_allocate(count + 1, sizeof(struct weight))};
}

void weights_free(struct weights *weights) {
    free(weights->all);
    buffer_free(&weights->touched);
}

void weights_clear(struct weights *weights) {
    for (size_t i = 0; i < BUFFER_COUNT(&weights->touched, uint32_t); i++)
        weights->all[BUFFER_ITEMS(&weights->touched, uint32_t)[i]] = (struct weight){0};
    weights->touched.size = 0;
}

static double *touch(struct weights *weights, uint32_t number) {
    struct weight *weight = &weights->all[number];
    if (!weight->is_touched)
        MUST(buffer_append(&weights->touched, &number, sizeof number));
    weight->is_touched = true;
    return weight->kinds;
}

void weights_add(struct weights *weights, uint32_t number, const struct weight *weight) {
    double *kinds = touch(weights, number);
    for (int kind = 0; kind < PROFILE_KINDS; kind++)
        kinds[kind] += weight->kinds[kind];
}

void weights_add_track(struct weights *weights, const struct profile_track *track,
                       struct profile_scope scope) {
    const struct profile_tally *tallies = BUFFER_ITEMS(&track->tallies, struct profile_tally);
    BUFFER_EACH (slice, &track->slices, const struct profile_slice) {
        double scale = profile_scope_share(scope, slice) / SECOND;
        for (size_t j = 0; scale > 0 && j < slice->tally_count; j++) {
            const struct profile_tally *tally = &tallies[slice->first_tally + j];
            touch(weights, tally->call)[tally->kind] += scale * (double)tally->time;
        }
    }
}

double weights_sum(const double kinds[PROFILE_KINDS]) {
    double sum = 0;
    for (int kind = 0; kind < PROFILE_IDLE; kind++)
        sum += kinds[kind];
    return sum;
}
