/* How far a task says that it has come. It does so by a line in its log:
 *
 *     progress: 40 meshing        progress: 12.5%        progress: 3/8 files        progress:
 * saving
 *
 * A report replaces the one before, but one with no number leaves the number as it was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire.pb-c.h"

enum {
    GAUGE_UNKNOWN = -1,
    GAUGE_FULL = 10000,
    GAUGE_ACTIVITY_SIZE = 200,
};

/* Start one as GAUGE_INIT. */
struct gauge {
    int32_t progress; /* hundredths of a percent */
    char activity[GAUGE_ACTIVITY_SIZE + 1];
    bool has_changed; /* since the agent was told */
    int64_t next_telling;

    char line[GAUGE_ACTIVITY_SIZE + 100]; /* the start of the log's unfinished line */
    size_t line_size;
};

#define GAUGE_INIT ((struct gauge){.progress = GAUGE_UNKNOWN})

/* Takes the next bytes of the log. */
void gauge_read(struct gauge *gauge, const void *bytes, size_t size);

/* `activity` is cut short if it is long. */
void gauge_set(struct gauge *gauge, int32_t progress, const char *activity, size_t length);

/* Whether there is a change to tell of now. However much a task reports, that is a few times a
 * second at most, since each costs the coordinator a row. */
bool gauge_is_due(struct gauge *gauge, int64_t now);

/* Fills in the status, which then points into the gauge. */
void gauge_show(struct gauge *gauge, Wire__Status *status);
