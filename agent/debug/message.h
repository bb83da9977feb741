/* What the relay needs to know of gdb's requests and gdbserver's stop replies. Like packet.h, it
 * takes bytes and returns values. */
#pragma once

#include "common/packet.h"

/* The protocol numbers signals in its own way, which is not Linux's. */
enum remote_signal {
    REMOTE_NO_SIGNAL = 0x00,
    REMOTE_SIGINT = 0x02,
    REMOTE_SIGILL = 0x04,
    REMOTE_SIGTRAP = 0x05,
    REMOTE_SIGABRT = 0x06,
    REMOTE_SIGFPE = 0x08,
    REMOTE_SIGBUS = 0x0a,
    REMOTE_SIGSEGV = 0x0b,
    REMOTE_SIGSYS = 0x0c,
    REMOTE_SIGSTOP = 0x11,
    REMOTE_SIGCONT = 0x13,
    REMOTE_SIGNALS = 0x100,
};

enum request_kind {
    REQUEST_OTHER, /* or malformed: gdbserver's business alone */
    REQUEST_NO_ACK,
    REQUEST_NON_STOP,
    REQUEST_ALL_STOP,
    REQUEST_PASS_SIGNALS,    /* those to deliver without telling gdb */
    REQUEST_PROGRAM_SIGNALS, /* those to deliver at all */
    REQUEST_SELECT,          /* the thread whose process later requests are about */
    REQUEST_INSERT,
    REQUEST_REMOVE,
    REQUEST_RESUME,
    REQUEST_INTERRUPT,
    REQUEST_STATUS,
    REQUEST_NEXT_STOP, /* in non-stop mode */
    REQUEST_SYMBOL,
    REQUEST_SYMBOLS_AHEAD, /* Halter's own */
    REQUEST_PRIVATE_PAGE,  /* likewise */
    REQUEST_MONITOR,
    REQUEST_DETACH,
    REQUEST_KILL,
    REQUEST_KILL_ALL, /* it has no reply */
    REQUEST_ACQUIRE,  /* run or attach to some other process */
    REQUEST_KINDS,
};

enum {
    SITE_SOFTWARE = 0, /* an instruction replaced in memory; the other types use debug registers */
};

/* Where a breakpoint or a watchpoint is. */
struct site {
    uint64_t type;
    uint64_t address;
    uint64_t length;
};

struct request {
    enum request_kind kind;
    pid_t process;    /* to select, resume, detach or kill; 0 if it names none */
    struct site site; /* to insert or remove */
};

struct request message_parse_request(struct text payload);

/* Sets listed[N] to whether signal N is in a request that lists signals. */
void message_parse_signals(struct text payload, bool listed[REMOTE_SIGNALS]);

enum stop_kind {
    STOP_NONE, /* not a stop, or not one that concerns the relay */
    STOP_SIGNAL,
    STOP_FORK,
    STOP_VFORK,
    STOP_EXEC,
    STOP_EXIT, /* of a whole process */
};

struct stop {
    enum stop_kind kind;
    unsigned signal; /* a remote_signal */
    struct thread_id id;
    pid_t child;
};

/* Takes a decoded reply, or what follows "Stop:" in a notification. */
struct stop message_parse_stop(struct text reply);
