/* What stands between a debugger and its gdbserver, so that the task is safe whatever the debugger
 * does or fails to do. It is pure: bytes come in, and bytes and signals go out.
 *
 * The protocol has one request under way at a time, so the relay can slip its own in between the
 * client's. It greets gdbserver first (greeting.c), then passes requests on while noting what they
 * leave in the task (serving.c), and undoes that if the client vanishes (farewell.c).
 *
 * Each side's acknowledgements end here. Both transports are reliable, so nothing is resent. */
#pragma once

#include "agent/debug/fault.h"
#include "agent/debug/footprint.h"
#include "agent/debug/parting.h"

enum relay_phase {
    RELAY_GREETING,
    RELAY_SERVING,
    RELAY_LEAVING, /* the client has gone or ended the task, which is being put back as it was */
    RELAY_DONE,    /* nothing is traced any more; a client may still have a last word */
    RELAY_BROKEN,  /* gdbserver made no sense */
};

/* What decides whether the task's death can be left to its keeper. */
struct constitution {
    uint64_t survives; /* bit N - 1 is set if it catches or ignores signal N */
    unsigned threads;
};

struct relay;

/* Takes the reply to the request that is under way. */
typedef void relay_step(struct relay *relay, struct text reply);

/* The owner sends and consumes the two buffers, and may read the fields up to the footprint. */
struct relay {
    /* To the whole process if id.thread is 0. It must take effect before to_server is sent. */
    void (*signal)(struct relay *relay, struct thread_id id, int signal);
    /* The owner may set this after relay_start. Without it, deaths are left to gdbserver. */
    bool (*examine)(pid_t task, struct constitution *constitution);
    bool (*read_maps)(pid_t process, struct buffer *maps); /* likewise, or no page is private */
    struct fault fault; /* likewise: what the client is to find the task stopped at */
    struct buffer to_client;
    struct buffer to_server;
    enum relay_phase phase;
    bool client_gone;
    bool release;        /* the user has let the task go */
    struct parting fate; /* a death that the client is told of, and the owner is to bring about */
    pid_t task;
    struct footprint footprint;

    /* What is under way */
    relay_step *awaiting; /* NULL if gdbserver owes no reply */
    bool wants_decoded;
    bool has_request;
    struct buffer payload;  /* of the client's request, from its arrival to its reply */
    struct request request; /* what that says */
    struct buffer decoded;
    struct buffer held_stop;   /* while the relay asks who sent its signal */
    struct breakpoint in_hand; /* being inserted or removed */
    void (*after_crash)(struct relay *relay);
    pid_t draining;        /* the thread that the greeting has reached */
    bool wants_symbol;     /* gdbserver has asked the client for one */
    struct buffer symbols; /* answers that the client gave ahead: "ADDRESS:NAME;"... */
    bool repairing;

    /* What the client has set */
    bool client_acks;
    bool non_stop;
    bool withheld[REMOTE_SIGNALS]; /* signals that are not to be delivered */
    pid_t selected;
    pid_t running;

    /* Where the task stands */
    struct stop last_stop; /* in all-stop mode */
    struct stop last_vfork;
    unsigned signals_met; /* of the task's own, in the greeting */
    bool has_resumed;     /* until then, a SIGSTOP is the greeting's */
    bool interrupting;    /* the next SIGSTOP is the user's Ctrl-C */
    pid_t interrupted;    /* the last process to be sent one for that */
    pid_t mapped;         /* whose maps these are; 0 once it has run */
    struct buffer maps;
};

/* For a gdbserver that is attaching to `task`, which is stopped by SIGSTOP. */
void relay_start(struct relay *relay, pid_t task,
                 void (*signal)(struct relay *, struct thread_id, int));

/* Each returns how many of the bytes it took. Offer the client's again after the server's. */
size_t relay_from_client(struct relay *relay, const uint8_t *bytes, size_t size);
size_t relay_from_server(struct relay *relay, const uint8_t *bytes, size_t size);

/* Safe to repeat. The relay does this by itself to a client that sends garbage. */
void relay_client_gone(struct relay *relay);

/* After a gdbserver has died, returns a process that it left breakpoints in, or 0 once there are
 * no more. The relay then talks to a new gdbserver, attaching to that process, to take them out. */
pid_t relay_repair(struct relay *relay);

void relay_free(struct relay *relay);
