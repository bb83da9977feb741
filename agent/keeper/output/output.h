/* One of an attempt's streams, on its way to the agent: see spool.h for where its bytes go.
 *
 * Bytes wait in the backlog until the spool has taken them. Their source is read only while the
 * backlog is empty, which is all that it takes to block a task, rather than lose its output or
 * grow, when the ring or the disk is full. */
#pragma once

#include "agent/keeper/output/echo.h"
#include "common/buffer.h"
#include "keeper.pb-c.h"

struct output {
    const char *folder;
    Wire__Channel channel;
    uint64_t assignment;
    uint64_t limit;

    struct buffer backlog; /* append to it, then call output_flush */
    struct buffer head;
    int spool;
    struct echo echo;

    uint64_t size; /* in the head and the spool */
    uint64_t reported;
    uint64_t freed;  /* the ring holds what follows this */
    bool overflowed; /* bytes past the limit were dropped */
    int trouble;     /* the errno of the last write to the spool, or 0 */
};

/* `folder` must outlive it. */
void output_init(struct output *output, const char *folder, Wire__Channel channel);
void output_free(struct output *output);

/* Starts an empty stream. An earlier one's spool is left for the agent. */
void output_begin(struct output *output, uint64_t assignment, uint64_t limit);
void output_end(struct output *output);

void output_remove_spool(const struct output *output);

/* The agent has done with the bytes before `offset`, so their disk space is given back. */
void output_drain(struct output *output, uint64_t offset);

/* Stores as much of the backlog as it can, and returns whether that was all. */
bool output_flush(struct output *output);

/* Whether these are the last bytes stored. */
bool output_ends_with(const struct output *output, const void *bytes, size_t size);

/* Describes what was stored since the last call, if anything. `growth` points into the head. */
bool output_take_growth(struct output *output, Keeper__Growth *growth);
