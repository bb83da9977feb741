/* Looking at text, and taking it apart without copying. Nothing here owns memory. */
#pragma once

#include <string.h>

#include "common/buffer.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static inline bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Where to cut a string that is longer than `most` bytes, so that no UTF-8 character is split. */
static inline size_t utf8_prefix(const char *string, size_t most) {
    while (most > 0 && (string[most] & 0xC0) == 0x80)
        most--;
    return most;
}

/* Not NUL-terminated, and it may contain NULs. */
struct text {
    const char *at;
    size_t size;
};

/* The rest is for programs, and not for libhalter. */
struct text text_of(const char *string);
struct text text_in(const struct buffer *buffer);
bool text_equals(struct text text, struct text other);
bool text_is(struct text text, const char *string);
bool text_starts(struct text text, const char *prefix);

/* One of these that succeeds moves the text past what it took. */
bool text_take(struct text *text, const char *prefix);
bool text_take_hex(struct text *text, uint64_t *number);
void text_take_bytes(struct text *text, struct buffer *bytes); /* appends pairs of hex digits */

/* Takes up to and including the separator, or else all, and returns what came before it. */
struct text text_take_field(struct text *text, char separator);
