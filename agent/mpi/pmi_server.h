/* The PMI-1 server of a world. It listens in the world's folder, where each rank's keeper dials it
 * for the rank's PMI_FD, and the rank's probe for each thing that it has to say. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "agent/channel.h"
#include "agent/mpi/board.h"
#include "common/list.h"

struct member;
struct world;

/* Zeroed, it is closed. */
struct pmi_server {
    struct channel *listener;
    struct list lines;
    struct list waiting; /* those of them that are in a barrier */
    struct board board;
};

bool pmi_server_open(struct world *world, struct error *error);
void pmi_server_close(struct pmi_server *server);

/* Hears now whatever this rank has said. */
void pmi_server_catch_up(struct world *world, const struct member *member);

/* Ends the barrier, with what every agent brought to it. */
void pmi_server_release(struct world *world, ProtobufCBinaryData whole);
