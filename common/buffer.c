#include "common/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"

static uint8_t *allocation(const struct buffer *buffer) {
    return buffer->data ? buffer->data - buffer->consumed : NULL;
}

static void slide_to_front(struct buffer *buffer) {
    buffer->data = memmove(allocation(buffer), buffer->data, buffer->size);
    buffer->capacity += buffer->consumed;
    buffer->consumed = 0;
}

static bool grow(struct buffer *buffer, size_t needed) {
    size_t capacity = MAX(MAX(needed, 2 * buffer->capacity), 64);
    uint8_t *memory = realloc(allocation(buffer), buffer->consumed + capacity);
    if (!memory)
        return false;
    buffer->data = memory + buffer->consumed;
    buffer->capacity = capacity;
    return true;
}

uint8_t *buffer_reserve(struct buffer *buffer, size_t size) {
    if (size > SIZE_MAX / 4 - buffer->size)
        return NULL;
    size_t needed = buffer->size + size;
    /* Sliding only when it frees as much as it moves keeps a queue's cost linear. */
    if (buffer->data && needed > buffer->capacity && buffer->consumed >= buffer->size)
        slide_to_front(buffer);
    if ((!buffer->data || needed > buffer->capacity) && !grow(buffer, needed))
        return NULL;
    return buffer->data + buffer->size;
}

bool buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (size == 0)
        return true;
    uint8_t *room = buffer_reserve(buffer, size);
    if (!room)
        return false;
    memcpy(room, bytes, size);
    buffer->size += size;
    return true;
}

bool buffer_append_string(struct buffer *buffer, const char *string) {
    return buffer_append(buffer, string, strlen(string) + 1);
}

bool buffer_format(struct buffer *buffer, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return false;
    bool appended = buffer_append(buffer, text, (size_t)length + 1);
    if (appended)
        buffer->size--;
    free(text);
    return appended;
}

void buffer_consume(struct buffer *buffer, size_t size) {
    assert(size <= buffer->size);
    if (size == 0)
        return;
    buffer->data += size;
    buffer->consumed += size;
    buffer->capacity -= size;
    buffer->size -= size;
    if (buffer->size == 0)
        slide_to_front(buffer);
}

size_t buffer_take(struct buffer *buffer, void *bytes, size_t size) {
    size = MIN(size, buffer->size);
    if (size > 0)
        memcpy(bytes, buffer->data, size);
    buffer_consume(buffer, size);
    return size;
}

void buffer_free(struct buffer *buffer) {
    free(allocation(buffer));
    *buffer = (struct buffer){0};
}

void buffer_free_pointers(struct buffer *buffer) {
    BUFFER_EACH (pointer, buffer, void *)
        free(*pointer);
    buffer_free(buffer);
}
