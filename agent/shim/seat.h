/* An agent that is one rank of somebody else's launch, as `halter shim` makes it.
 *
 * It has a single task, which gets the agent's own command, environment and descriptors. The run is
 * the launcher's, so nothing that befalls the farm may harm it: there is no lease, and where
 * another agent would kill its tasks and leave, this one goes on alone. The launcher's own process
 * is the usher, which is this one's parent. */
#pragma once

#include "agent/shim/usher.h"
#include "agent/start/command.h"

struct seat {
    struct agent *agent;
    struct usher *usher;
    char *directory;
    uv_poll_t poll;
    sigset_t signals;     /* from the usher, and yet to be passed on */
    int64_t signals_time; /* when to */
    Wire__State state;    /* as the user last heard */
    bool has_started;
    bool is_alone;
    bool has_hung_up;

    struct usher_word ending; /* of no kind until it is known */
    uint64_t unstored;
    int64_t deadline; /* for the rank to be assigned; and afterwards for its result to be taken */
};

/* Gives the agent its `seat`. */
void seat_open(struct agent *agent);

/* This and what follows do nothing for an agent that has none. Call it on each turn. */
void seat_tend(struct agent *agent);

/* With the agent's other handles, and then once its loop has ended. */
void seat_close(struct agent *agent);
void seat_free(struct agent *agent);

/* Whether a rank is running, or the agent is alone already. If so it goes on without the farm. */
bool seat_goes_alone(struct agent *agent, const char *why);

/* Whether the order is to be ignored, for the rank's sake. */
bool seat_ignores(struct agent *agent, const Wire__Order *order);

/* Appends the environment that the rank starts from. */
void seat_environment(struct buffer *environment);

/* Gives the command its arguments and directory. */
void seat_direct(const struct task *task, struct command *command);

void seat_brief_keeper(struct task *task, Keeper__Start *start);
void seat_note_end(struct task *task, const Wire__Status *status);
