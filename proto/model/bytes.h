/* Looking at a message's `bytes` fields, which end without a NUL. Nothing here owns memory. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <string.h>

#include "common/buffer.h"

/* The arguments for a "%.*s". */
#define BYTES_TEXT(bytes) (int)(bytes).len, ((bytes).len ? (const char *)(bytes).data : "")

#define BYTES_FIRST_HASH UINT64_C(0xcbf29ce484222325)

static inline ProtobufCBinaryData bytes_of_text(const char *text) {
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

static inline ProtobufCBinaryData bytes_in(const struct buffer *buffer) {
    return (ProtobufCBinaryData){buffer->size, buffer->data};
}

static inline bool bytes_equal(ProtobufCBinaryData a, ProtobufCBinaryData b) {
    return a.len == b.len && (b.len == 0 || memcmp(a.data, b.data, b.len) == 0);
}

static inline bool bytes_are(ProtobufCBinaryData bytes, const char *text) {
    return bytes_equal(bytes, bytes_of_text(text));
}

static inline bool bytes_start_with(ProtobufCBinaryData bytes, const char *prefix) {
    size_t length = strlen(prefix);
    return bytes.len >= length && bytes_are((ProtobufCBinaryData){length, bytes.data}, prefix);
}

/* What follows a path's last slash. */
static inline ProtobufCBinaryData bytes_base_name(ProtobufCBinaryData path) {
    uint8_t *slash = path.len ? memrchr(path.data, '/', path.len) : NULL;
    return slash ? (ProtobufCBinaryData){path.len - (size_t)(slash + 1 - path.data), slash + 1}
                 : path;
}

/* FNV-1a, with a number taken a byte at a time, so that every machine gets the same. */
static inline uint64_t bytes_hash_number(uint64_t hash, uint64_t number) {
    for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ (uint8_t)(number >> shift)) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint64_t bytes_hash(uint64_t hash, ProtobufCBinaryData bytes) {
    for (size_t i = 0; i < bytes.len; i++)
        hash = (hash ^ bytes.data[i]) * UINT64_C(0x100000001b3);
    return bytes_hash_number(hash, bytes.len);
}
