/* Bytes to messages and back, with the checks that protobuf-c leaves out. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "wire.pb-c.h"

/* Peers must agree on this exactly. */
#define WIRE_VERSION 1

/* NULL if the bytes are malformed, hold an unknown enum value, or would unpack to far more memory
 * than an honest message of their size; errno is ENOMEM only if memory ran out. The caller frees
 * the result with codec_free. */
void *codec_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size);

/* Takes NULL. The parts of an Envelope cannot be freed or kept apart from it. */
void codec_free(void *message);

/* Appends the packed message. False if memory runs out. */
bool codec_pack(const void *message, struct buffer *bytes);

/* A copy that owns its parts, as from codec_unpack. */
void *codec_copy(const void *message);

/* A view of `error`. */
Wire__Failure codec_failure(const struct error *error);

/* Like fail(), with what a peer reported. */
bool codec_fail(struct error *error, const Wire__Failure *failure);

/* An Envelope that points to its body: ENVELOPE(HELLO, hello, &hello). */
#define ENVELOPE(KIND, field, value)                                                               \
    ((Wire__Envelope){.base = PROTOBUF_C_MESSAGE_INIT(&wire__envelope__descriptor),                \
                      .body_case = WIRE__ENVELOPE__BODY_##KIND,                                    \
                      .field = (value)})
