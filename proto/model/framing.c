#include "proto/model/framing.h"

#include <endian.h>
#include <string.h>

#include "proto/model/codec.h"

bool framing_append(struct buffer *outgoing, const void *message) {
    size_t size = protobuf_c_message_get_packed_size(message);
    uint32_t length = htobe32((uint32_t)size);
    return buffer_reserve(outgoing, sizeof length + size) &&
           buffer_append(outgoing, &length, sizeof length) && codec_pack(message, outgoing);
}

bool framing_take(struct buffer *incoming, const ProtobufCMessageDescriptor *type, size_t most,
                  void **message) {
    uint32_t length;
    *message = NULL;
    if (incoming->size < sizeof length)
        return true;
    memcpy(&length, incoming->data, sizeof length);
    length = be32toh(length);
    if (length > most || incoming->size - sizeof length < length)
        return length <= most;
    *message = codec_unpack(type, incoming->data + sizeof length, length);
    buffer_consume(incoming, sizeof length + length);
    return *message != NULL;
}
