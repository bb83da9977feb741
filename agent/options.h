/* How an agent was asked to run. */
#pragma once

#include <limits.h>

#include "agent/debug/service.h"
#include "agent/machine/capacity.h"
#include "agent/machine/tenure.h"
#include "common/buffer.h"
#include "wire.pb-c.h"

struct options {
    char folder[PATH_MAX]; /* the farm's, or empty if an access file was named */
    char access[PATH_MAX];
    const char *connect;      /* or NULL */
    const char *name;         /* or NULL for the host's */
    struct capacity capacity; /* what it found, unless it was told otherwise */
    bool takes_batch_share;   /* and no more: see machine/share.h */
    struct buffer tags;       /* argz */
    uint64_t max_held;
    uint64_t cache; /* bytes; 0 for the default */
    bool debug;
    bool local;     /* a coordinator started it, and reads why it failed from its stdout */
    bool on_demand; /* a submission did, so its environment is no better than the next one's */
    /* For an agent that `halter shim` has become: see shim/seat.h. */
    struct usher *usher; /* NULL for any other */
    Wire__Seat seat;
    char **command;
    const char *hint; /* the options by which a command that it suggests finds the farm */

    struct debug_options debugging;
    struct tenure_options tenure;
    struct buffer allowed; /* const char *, for `debugging` */
};

/* Free them afterwards, whether it fails or not. */
bool options_parse(struct options *options, int count, char **arguments, struct error *error);
void options_free(struct options *options);
