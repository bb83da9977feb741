#include "proto/model/passage.h"

#include <string.h>

#include "common/macros.h"
#include "proto/model/codec.h"
#include "proto/model/framing.h"
#include "proto/model/limits.h"

#define LONGEST (LIMIT_MESSAGE + KIB)

bool passage_append(struct buffer *outgoing, uint64_t dial, Wire__Passage *passage) {
    passage->has_dial = dial != 0;
    passage->dial = dial;
    return framing_append(outgoing, passage);
}

bool passage_append_envelope(struct buffer *outgoing, uint64_t dial,
                             const Wire__Envelope *message) {
    struct buffer packed = {0};
    bool appended = codec_pack(message, &packed);
    ProtobufCBinaryData bytes = {packed.size, packed.data};
    appended = appended && passage_append(outgoing, dial, &PASSAGE(ENVELOPE, envelope, bytes));
    buffer_free(&packed);
    return appended;
}

bool passage_find_mark(struct buffer *incoming) {
    size_t length = strlen(PASSAGE_MARK);
    if (incoming->size < length)
        return false;
    const uint8_t *mark = memmem(incoming->data, incoming->size, PASSAGE_MARK, length);
    buffer_consume(incoming,
                   mark ? (size_t)(mark - incoming->data) + length : incoming->size - length + 1);
    return mark != NULL;
}

bool passage_take(struct buffer *incoming, Wire__Passage **passage, struct error *error) {
    return framing_take(incoming, &wire__passage__descriptor, LONGEST, (void **)passage) ||
           fail(error, ERROR_PROTOCOL, "what came through ssh cannot be read");
}
