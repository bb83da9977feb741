/* The agent's side of a world's PMIx server, which is the program in pmix/.
 *
 * Starting that takes longer than a small MPICH job, so the agent only listens on its port, and
 * hands the listener over when the first rank comes to it. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "agent/channel.h"
#include "common/error.h"

struct world;

/* Zeroed, it is closed. */
struct pmix_server {
    struct channel *listener; /* until the helper has it */
    struct channel *helper;
};

/* Sets the world's port. */
bool pmix_server_open(struct world *world, struct error *error);
void pmix_server_close(struct pmix_server *server);

/* Hears now whatever the helper has said, which it does before it answers a rank. */
void pmix_server_catch_up(struct world *world);

/* Ends the fence, with what every agent brought to it. */
void pmix_server_release(struct world *world, ProtobufCBinaryData whole);
