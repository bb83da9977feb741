#include "proto/group/parley.h"

#include "common/memory.h"
#include "proto/model/framing.h"

void parley_append(struct buffer *outgoing, const void *message) {
    MUST(framing_append(outgoing, message));
}

bool parley_take(struct buffer *incoming, const ProtobufCMessageDescriptor *type, void **message,
                 struct error *error) {
    return framing_take(incoming, type, SIZE_MAX, message) ||
           fail(error, ERROR_PROTOCOL, "a debugger's message is malformed");
}
