/* The states of a task, and the words for them that users see. */
#pragma once

#include <stdbool.h>

#include "wire.pb-c.h"

enum {
    STATE_COUNT = WIRE__STATE__CANCELLED + 1,
    REASON_COUNT = WIRE__REASON__MEMORY_LIMIT + 1,
    PRINTED_CHANNELS = WIRE__CHANNEL__LOG + 1,  /* those that a task writes as it pleases */
    OUTPUT_CHANNELS = WIRE__CHANNEL__NAMES + 1, /* all of an attempt's: stdin belongs to the job */
};

static inline bool state_has_ended(Wire__State state) {
    return state >= WIRE__STATE__SUCCEEDED;
}

/* Whether it stands still for a debugger. */
static inline bool state_is_stopped(Wire__State state) {
    return state == WIRE__STATE__HALTED || state == WIRE__STATE__HELD;
}

/* `states` has a bit per state; 0 selects them all. */
static inline bool state_is_selected(Wire__State state, uint32_t states) {
    return states == 0 || (states >> state & 1);
}

/* NULL for a value that has no name, and for WIRE__REASON__NONE. */
const char *state_name(Wire__State state);
const char *state_reason_name(Wire__Reason reason);
const char *state_channel_name(Wire__Channel channel);
