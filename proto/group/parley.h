/* Messages on a GROUP stream, framed as in model/framing.h. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "group.pb-c.h"

void parley_append(struct buffer *outgoing, const void *message);

/* Removes and unpacks the first message, for codec_free. *message is NULL if it has not all
 * arrived. */
bool parley_take(struct buffer *incoming, const ProtobufCMessageDescriptor *type, void **message,
                 struct error *error);
