#include "common/packet.h"

#include <limits.h>
#include <string.h>

#include "common/memory.h"

enum {
    TRAILER_SIZE = 3, /* # and two digits */
    ESCAPE_MASK = 0x20,
    RUN_BIAS = 29,
};

static uint8_t checksum(struct text payload) {
    uint8_t sum = 0;
    for (size_t i = 0; i < payload.size; i++)
        sum += (uint8_t)payload.at[i];
    return sum;
}

static struct packet parse_framed(enum packet_kind kind, const char *bytes, size_t size) {
    size_t window = MIN(size, PACKET_LIMIT);
    const char *trailer = memchr(bytes, '#', window);
    size_t length = (trailer ? (size_t)(trailer - bytes) : window) + TRAILER_SIZE;
    if (length > window)
        return (struct packet){.kind = size < PACKET_LIMIT ? PACKET_INCOMPLETE : PACKET_GARBAGE};

    struct text payload = {bytes + 1, length - 1 - TRAILER_SIZE};
    struct text digits = {bytes + length - 2, 2};
    uint64_t sum;
    if (!text_take_hex(&digits, &sum) || digits.size > 0 || sum != checksum(payload))
        return (struct packet){.kind = PACKET_GARBAGE};
    return (struct packet){kind, length, payload};
}

struct packet packet_parse(const uint8_t *bytes, size_t size) {
    if (size == 0)
        return (struct packet){.kind = PACKET_INCOMPLETE};
    switch (bytes[0]) {
    case '+':
    case '-':
        return (struct packet){.kind = PACKET_ACK, .size = 1};
    case '\003':
        return (struct packet){.kind = PACKET_INTERRUPT, .size = 1};
    case '$':
        return parse_framed(PACKET_MESSAGE, (const char *)bytes, size);
    case '%':
        return parse_framed(PACKET_NOTIFICATION, (const char *)bytes, size);
    default:
        return (struct packet){.kind = PACKET_GARBAGE};
    }
}

void packet_write(struct buffer *bytes, enum packet_kind kind, struct text payload) {
    MUST(buffer_append(bytes, kind == PACKET_NOTIFICATION ? "%" : "$", 1) &&
         buffer_append(bytes, payload.at, payload.size) &&
         buffer_format(bytes, "#%02x", checksum(payload)));
}

void packet_escape(struct buffer *payload, const void *bytes, size_t size) {
    uint8_t *next = buffer_reserve(payload, 2 * size);
    MUST(next);
    for (const uint8_t *byte = bytes; size-- > 0; byte++) {
        bool is_special = *byte == '$' || *byte == '#' || *byte == '*' || *byte == '}';
        if (is_special)
            *next++ = '}';
        *next++ = is_special ? *byte ^ ESCAPE_MASK : *byte;
    }
    payload->size = (size_t)(next - payload->data);
}

void packet_write_failure(struct buffer *bytes, const char *message) {
    struct buffer payload = {0};
    MUST(buffer_format(&payload, "E.halter: %s", message));
    /* gdb undoes no escapes in these. */
    for (char *special = (char *)payload.data; (special = strpbrk(special, "$#*}"));)
        *special = '?';
    packet_write(bytes, PACKET_MESSAGE, text_in(&payload));
    buffer_free(&payload);
}

static bool expand_runs(struct text payload, struct buffer *plain, size_t start) {
    for (size_t i = 0; i < payload.size; i++) {
        uint8_t byte = (uint8_t)payload.at[i];
        size_t count = 1;
        if (byte == '*') {
            if (plain->size == start || ++i == payload.size || (uint8_t)payload.at[i] <= RUN_BIAS)
                return false;
            byte = plain->data[plain->size - 1];
            count = (uint8_t)payload.at[i] - RUN_BIAS;
        }
        if (plain->size - start + count > PACKET_LIMIT)
            return false;
        uint8_t *room = buffer_reserve(plain, count);
        MUST(room);
        memset(room, byte, count);
        plain->size += count;
    }
    return true;
}

bool packet_decode(struct text payload, struct buffer *plain) {
    size_t end = plain->size;
    if (!expand_runs(payload, plain, end))
        return false;
    for (size_t i = end; i < plain->size; i++) {
        bool escaped = plain->data[i] == '}';
        if (escaped && ++i == plain->size)
            return false;
        plain->data[end++] = plain->data[i] ^ (escaped ? ESCAPE_MASK : 0);
    }
    plain->size = end;
    return true;
}

/* Never negative: kill(2) would take that for a whole group. */
bool text_take_pid(struct text *text, pid_t *pid) {
    uint64_t number = 0;
    if (!text_take(text, "-1") && !(text_take_hex(text, &number) && number <= INT_MAX))
        return false;
    *pid = (pid_t)number;
    return true;
}

bool text_take_thread(struct text *text, struct thread_id *id) {
    *id = (struct thread_id){0};
    if (!text_take(text, "p"))
        return text_take_pid(text, &id->thread);
    return text_take_pid(text, &id->process) &&
           (!text_take(text, ".") || text_take_pid(text, &id->thread));
}
