/* The byte stream that ssh carries between a client and its gateway: a frame for each Passage.
 *
 * Login scripts print what they like, and may read too. So the gateway begins with PASSAGE_MARK,
 * and the client neither believes nor says anything before that. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "gateway.pb-c.h"

#define PASSAGE_MARK "\001halter gateway\n"

/* A Passage that points to its body: PASSAGE(VISIT, visit, &visit). */
#define PASSAGE(KIND, field, value)                                                                \
    ((Wire__Passage){.base = PROTOBUF_C_MESSAGE_INIT(&wire__passage__descriptor),                  \
                     .body_case = WIRE__PASSAGE__BODY_##KIND,                                      \
                     .field = (value)})

/* These two return false if memory runs out. A `dial` of 0 is none. */
bool passage_append(struct buffer *outgoing, uint64_t dial, Wire__Passage *passage);
bool passage_append_envelope(struct buffer *outgoing, uint64_t dial, const Wire__Envelope *message);

/* Drops what cannot be part of the mark. True once the mark has been dropped too. */
bool passage_find_mark(struct buffer *incoming);

/* Removes the first message, for codec_free. *passage is NULL if it has not all arrived. */
bool passage_take(struct buffer *incoming, Wire__Passage **passage, struct error *error);
