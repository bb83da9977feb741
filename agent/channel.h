/* A non-blocking socket in the agent's loop, with a buffer each way. */
#pragma once

#include <uv.h>

#include "common/buffer.h"

struct channel {
    int socket; /* -1 once it is closed */
    void *owner;
    void (*readable)(struct channel *channel);
    struct buffer incoming;
    struct buffer outgoing;
    bool is_behind; /* it waits for room to send */
    uv_poll_t poll;
};

/* Takes ownership of the socket. */
struct channel *channel_open(uv_loop_t *loop, int socket, void (*readable)(struct channel *),
                             void *owner);

/* Closes *channel unless it is NULL, and sets it so. It is freed only when the loop next turns. */
void channel_close(struct channel **channel);

/* Sends `outgoing`, now or as room comes. */
void channel_flush(struct channel *channel);
