/* The framing of gdb's remote protocol, "$payload#checksum", and the fields that payloads share.
 * Bytes in, values out: nothing here does I/O, and every text points into its caller's memory. */
#pragma once

#include <sys/types.h>

#include "common/buffer.h"
#include "common/macros.h"
#include "common/text.h"

/* The longest packet with its framing: twice what any gdbserver offers to take. */
#define PACKET_LIMIT (256 * KIB)

/* Halter's two additions to the protocol. "ADDRESS:NAME;" follows the first for each symbol that
 * gdbserver is expected to ask about next, so that the relay can answer in the client's place. */
#define PACKET_SYMBOLS_AHEAD "QHalterSymbols:"

/* The second is `m` for one page that is to be remembered. It fails unless that page is private. */
#define PACKET_PRIVATE_PAGE "qHalterPage:"

enum packet_kind {
    PACKET_INCOMPLETE,
    PACKET_GARBAGE,      /* not this protocol, a wrong checksum, or too long */
    PACKET_ACK,          /* + or - */
    PACKET_INTERRUPT,    /* Ctrl-C */
    PACKET_MESSAGE,      /* $: a request or a reply */
    PACKET_NOTIFICATION, /* %: unasked, in non-stop mode */
};

struct packet {
    enum packet_kind kind;
    size_t size; /* the bytes that it takes up; 0 if it is incomplete or garbage */
    struct text payload;
};

/* The first thing in the bytes. */
struct packet packet_parse(const uint8_t *bytes, size_t size);

/* Appends a message or a notification. The payload is already escaped. */
void packet_write(struct buffer *bytes, enum packet_kind kind, struct text payload);

/* Appends binary data to a payload. */
void packet_escape(struct buffer *payload, const void *bytes, size_t size);

/* Appends a failure reply, whose message gdb shows to its user. */
void packet_write_failure(struct buffer *bytes, const char *message);

/* Appends a reply's payload with its escapes and run-length encoding undone. False if it is
 * malformed, or would grow past PACKET_LIMIT. */
bool packet_decode(struct text payload, struct buffer *plain);

/* 0 stands for "any" and for "all", and for a process that was not named. */
struct thread_id {
    pid_t process;
    pid_t thread;
};

/* Fields, taken as in text.h. */
bool text_take_pid(struct text *text, pid_t *pid);
bool text_take_thread(struct text *text, struct thread_id *id); /* "pPID.TID" or "TID" */
