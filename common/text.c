#include "common/text.h"

#include <ctype.h>

#include "common/memory.h"

struct text text_of(const char *string) {
    return (struct text){string, strlen(string)};
}

struct text text_in(const struct buffer *buffer) {
    return buffer->data ? (struct text){(const char *)buffer->data, buffer->size} : text_of("");
}

bool text_starts(struct text text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

bool text_equals(struct text text, struct text other) {
    return text.size == other.size && (text.size == 0 || memcmp(text.at, other.at, text.size) == 0);
}

bool text_is(struct text text, const char *string) {
    return text.size == strlen(string) && text_starts(text, string);
}

static void skip(struct text *text, size_t size) {
    text->at += size;
    text->size -= size;
}

bool text_take(struct text *text, const char *prefix) {
    if (!text_starts(*text, prefix))
        return false;
    skip(text, strlen(prefix));
    return true;
}

bool text_take_hex(struct text *text, uint64_t *number) {
    uint64_t value = 0;
    size_t length = 0;
    for (; length < text->size && isxdigit((uint8_t)text->at[length]); length++) {
        int digit = tolower((uint8_t)text->at[length]);
        if (value > UINT64_MAX >> 4)
            return false;
        value = value << 4 | (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    if (length == 0)
        return false;
    skip(text, length);
    *number = value;
    return true;
}

void text_take_bytes(struct text *text, struct buffer *bytes) {
    for (uint64_t byte; text->size >= 2; skip(text, 2)) {
        struct text digits = {text->at, 2};
        if (!text_take_hex(&digits, &byte) || digits.size > 0)
            return;
        MUST(buffer_append(bytes, &(uint8_t){(uint8_t)byte}, 1));
    }
}

struct text text_take_field(struct text *text, char separator) {
    const char *end = memchr(text->at, separator, text->size);
    struct text field = {text->at, end ? (size_t)(end - text->at) : text->size};
    skip(text, field.size + (end != NULL));
    return field;
}
