/* The one growable buffer: a queue of bytes, or an array of any one type.
 *
 * A zeroed buffer is empty and ready. It owns its memory until buffer_free. Growing may move the
 * data. A function that cannot allocate returns false or NULL and leaves the buffer as it was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity; /* counted from data */
    size_t consumed; /* bytes of the allocation that lie before data */
};

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))

/* Declares `item`, and points it at each in turn. The body must not make the buffer grow. */
#define BUFFER_EACH(item, buffer, type)                                                            \
    for (__typeof__(type) *item = BUFFER_ITEMS(buffer, type);                                      \
         item && (const uint8_t *)item < (buffer)->data + (buffer)->size; item++)

/* Room for `size` bytes after the end. The caller adds what it fills to buffer->size. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t size);

bool buffer_append(struct buffer *buffer, const void *bytes, size_t size);

/* With its NUL, so that a run of these is an argz. */
bool buffer_append_string(struct buffer *buffer, const char *string);

/* Appends text, and leaves a NUL after it that is not counted in the size. */
bool buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Drops bytes from the front, in constant time. */
void buffer_consume(struct buffer *buffer, size_t size);

/* Copies up to `size` bytes from the front, drops them, and returns how many. */
size_t buffer_take(struct buffer *buffer, void *bytes, size_t size);

void buffer_free(struct buffer *buffer);

/* For an array of pointers, which are freed too. */
void buffer_free_pointers(struct buffer *buffer);
