/* Messages on a stream of bytes: each is a 32-bit big-endian length, and then that many bytes. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/buffer.h"

/* False, with nothing appended, if memory runs out. */
bool framing_append(struct buffer *outgoing, const void *message);

/* Removes and unpacks the first message, for codec_free. *message is NULL if it has not all
 * arrived. False if it is malformed, or longer than `most`. */
bool framing_take(struct buffer *incoming, const ProtobufCMessageDescriptor *type, size_t most,
                  void **message);
