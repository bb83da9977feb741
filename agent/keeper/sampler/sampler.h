/* Making an attempt's profile.
 *
 * In each round every thread of the tree is looked at, and it is taken to go on as it was seen
 * until the next. Time in which Halter or a debugger has the task counts for nothing. */
#pragma once

#include "agent/keeper/custody/custody.h"
#include "agent/keeper/sampler/census.h"
#include "agent/keeper/sampler/meter.h"
#include "agent/keeper/sampler/pace.h"
#include "proto/profile/recorder.h"

/* Zeroed, it is idle. */
struct sampler {
    struct output *output; /* NULL unless an attempt is being profiled */
    struct census census;  /* lasts as long as the tree */
    struct recorder recorder;
    struct meter meter;
    struct pace pace;
    Profile__Slice slice;
    bool is_paused;
    bool is_unfinished; /* some strands are due, and have had to wait */

    int64_t began;
    int64_t date_offset; /* from these times to dates */
    int64_t counted;     /* the time up to here has been given to the strands */
    int64_t slice_start;
    int64_t next_round;
    int64_t next_delivery;
    int64_t cost; /* of the round under way */

    struct buffer unnamed; /* Wire__Diagnosis *: addresses that the agent has yet to be told of */
};

/* As the attempt begins to run, if it is to be profiled. */
void sampler_begin(struct sampler *sampler, const Keeper__Start *start, struct capture *capture);

/* Call it after every event, and at sampler_deadline, while the tree lasts. */
void sampler_tend(struct sampler *sampler, struct custody *custody, int64_t now, int64_t lease);
int64_t sampler_deadline(const struct sampler *sampler);

/* With what wait reported, before the custody has that. */
void sampler_at_event(struct sampler *sampler, pid_t thread, int wait_status);

/* Puts the rest of the profile in its output. It is safe to repeat. */
void sampler_finish(struct sampler *sampler);

/* The news points into the sampler, until sampler_forget_news. */
void sampler_add_news(const struct sampler *sampler, Keeper__News *news);
void sampler_forget_news(struct sampler *sampler);

/* Once the tree has gone. */
void sampler_clear(struct sampler *sampler);
