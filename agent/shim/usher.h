/* The process that a launcher started for a rank, and waits for. It sends each signal that it gets
 * to its child, a seated agent, and in the end exits as the rank did.
 *
 * They are two processes because launchers end ranks with SIGKILL. The agent is in a session of its
 * own, so it is left to kill the rank and to say what became of it. */
#pragma once

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/error.h"
#include "keeper.pb-c.h"

/* From the agent. */
struct usher_word {
    enum {
        USHER_SAY = 1,
        USHER_EXIT,
        USHER_RUN_ALONE, /* the rank never started, so the usher becomes it */
    } kind;
    int wait_status;
    char text[PATH_MAX];
};

/* The agent's end. */
struct usher {
    int socket; /* -1 once it is dismissed */
    pid_t launcher;

    /* What the rank is to inherit. */
    struct buffer held;   /* uint32_t: the launcher's descriptors, which have been moved aside */
    struct buffer wanted; /* and the numbers that they had */
    Keeper__Heritage heritage;
    mode_t umask;
    Wire__Limit open_files;
    Wire__Limit *limits;
};

/* Forks, and returns only in the child, which has nothing at descriptors 0 to 2 and has blocked all
 * that it can but SIGCHLD. A keeper that it starts inherits `held`. */
bool usher_part(struct usher *usher, char **command, struct error *error);

/* Just before the keeper is started: it is the only child that may inherit. */
void usher_bequeath(struct usher *usher);

/* Once it has been: tells it what it has, and closes the agent's copies. */
void usher_hand_over(struct usher *usher, Keeper__Start *start);

/* When the socket is readable: a signal for the rank, which is SIGKILL if the usher has died. */
int usher_hear(struct usher *usher);

/* Whether the launcher sent this signal to the agent as well. Slurm does, to every process that it
 * can find, so the rank has had it. */
bool usher_was_bypassed(const struct usher *usher, int signal);

/* A message on the launcher's stderr. */
void usher_say(struct usher *usher, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Safe to repeat. It frees what the agent's end holds. */
void usher_dismiss(struct usher *usher, const struct usher_word *last);
