/* One of a task's streams, on its way from the keeper's spool to the coordinator's store. */
#pragma once

#include "common/buffer.h"
#include "proto/net/stream.h"

struct task;

struct outflow {
    struct task *task;
    Wire__Channel channel;
    uint64_t size;
    uint64_t stored;
    struct buffer head;
    struct stream stream;
    struct shipment *shipment; /* in place of the spool, or NULL */
};

/* The stream now has `size` bytes. `head` has any new ones that are to be kept in memory, which
 * must at least be those within its first LIMIT_INLINE_OUTPUT. */
void outflow_grow(struct outflow *outflow, uint64_t size, ProtobufCBinaryData head);

/* For a stream that is all kept in memory. */
void outflow_append(struct outflow *outflow, const struct buffer *bytes);

/* Streams what is new. True once the task has ended and its result can be sent, because all of
 * this is stored or will fit in it. */
bool outflow_advance(struct outflow *outflow, bool ended);

/* It points into the outflow. */
Wire__Output outflow_describe(const struct outflow *outflow);

void outflow_free(struct outflow *outflow);
