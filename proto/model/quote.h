/* Words as one would type them to a shell. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/buffer.h"

/* Appends one word, quoted if a shell would need that. False if memory runs out. */
bool quote_word(const char *word, struct buffer *text);

/* Appends the command as one would type it, cut short if it is long. */
bool quote_command(ProtobufCBinaryData arguments, struct buffer *text);
