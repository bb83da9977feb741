/* The agent's side of its conversation with the coordinator: finding it, again and again if need
 * be, obeying its orders, and reporting. */
#pragma once

#include <uv.h>

#include "proto/net/link.h"
#include "proto/net/stream.h"

struct agent;

struct connection {
    struct link *link;
    uv_poll_t poll;
    bool signalled;
    struct multiplexer streams;
    struct access access;
    uint64_t count;

    int64_t backoff;
    int64_t failing_since;     /* NEVER while it is connected */
    enum error_code complaint; /* the last that was logged */
    unsigned name_suffix;
    bool debug; /* as the coordinator last marked it */
    bool draining;

    bool said_hello;
    bool awaits_welcome; /* orders may come first, even one to leave */
    bool ever_welcomed;
    bool has_news; /* of the agent itself, beside its tasks' */
    bool said_gone;
};

bool connection_open(struct agent *agent, struct error *error);
void connection_close(struct agent *agent);

void connection_receive(struct agent *agent);
void connection_send(struct agent *agent);

/* The last report. The coordinator answers by hanging up. */
void connection_say_gone(struct agent *agent);
