/* How a coordinator was asked to run. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "common/error.h"
#include "proto/model/limits.h"

struct settings {
    char folder[PATH_MAX];
    const char *listen;    /* HOST[:PORT], or NULL for loopback */
    const char *advertise; /* or NULL */
    int64_t lease;
    const char *lease_text; /* or NULL */

    bool background; /* it detaches, and runs an agent of its own */
    bool on_demand;  /* it exits after `idle` with nothing to do */
    int64_t idle;
    bool no_agent; /* on demand: until a submission, and it exits as soon as its clients have */
    const char *const *agent_words; /* those after "--", which its agent is started with */

    bool batch;   /* it serves a batch job */
    bool wind_up; /* which is over: see curfew.h */

    bool reader; /* it only shows a stopped farm's history, to the client that started it */
};

/* Fills in what it can, even if it fails. */
bool settings_parse(struct settings *settings, int count, char **arguments, struct error *error);

/* The words that follow the first such option among an agent's, or NULL if it is not there. */
const char *const *settings_find(const char *const *words, const char *option);
