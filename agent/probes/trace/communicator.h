/* What is known of each communicator: its members' world ranks, and a key that they all agree on
 * without a message. */
#pragma once

#include "agent/probes/trace/wrapper.h"
#include "proto/model/trace.h"

#define COMMUNICATOR_UNDEFINED UINT32_MAX

struct communicator {
    uint64_t handle;
    size_t references; /* the program's, and one for each operation */
    uint32_t number;   /* COMMUNICATOR_UNDEFINED until the journal has it */
    uint64_t key;
    uint64_t sequence;   /* of its next collective */
    uint64_t persistent; /* collectives that have been made for it */
    int rank;
    int size;
    int remote_size;
    int sources; /* its topology's neighbours; -1 until they are needed */
    int destinations;
    int32_t members[]; /* this group's, then the remote one's */
};

/* NULL for a null handle. One that is new is taken to have no parent. */
struct communicator *communicator_find(word handle);

/* `origin` tells the call that made it from any other, and is the same in each member; or 0. With a
 * `twin`, MPI is not asked about it. */
RARE void communicator_add(word handle, uint64_t origin, const struct communicator *twin);

void communicator_forget(word handle);
void communicator_release(struct communicator *communicator);

/* Puts it in the journal, if it is not there and there is room. */
RARE void communicator_define(struct communicator *communicator);

void communicator_count_neighbours(struct communicator *communicator);

/* The number of ranks that a message can go to. */
static inline int communicator_peers(const struct communicator *communicator) {
    return communicator->remote_size ?: communicator->size;
}

/* The world rank of one of those, or TRACE_NOBODY if there is no such peer. */
static inline int32_t communicator_peer(const struct communicator *communicator, int rank) {
    if (rank < 0 || rank >= communicator_peers(communicator))
        return TRACE_NOBODY;
    return communicator->members[(communicator->remote_size ? communicator->size : 0) + rank];
}
