/* A host: a tree that serves one attempt after another.
 *
 * While the host works through a batch of quick calls, the keeper sleeps. Whatever wakes it, the
 * first thing that it does is close the desk. The calls that have ended go to the agent together,
 * those that have not begun go back to it, and the one between them becomes the keeper's attempt.
 * So output, limits, leases, debuggers and crashes all concern one call, as they do one command.
 *
 * When that call returns, its attempt ends but the tree rests, until the next batch or until the
 * agent has it close. */
#pragma once

#include "agent/keeper/calls/call.h"
#include "agent/keeper/calls/liaison.h"
#include "agent/keeper/news.h"

enum host_stage {
    HOST_NONE,
    HOST_SPRINTING, /* its desk is open */
    HOST_CALLING,
    HOST_LAST_CALL, /* the attempt will end as a command's does, with its tree */
    HOST_RESTING,
    HOST_CLOSING, /* its tree is going, and is no task's */
};

/* Set `outgoing`, and zero the rest. */
struct host {
    struct buffer *outgoing; /* frames for the agent */
    enum host_stage stage;
    struct liaison liaison;
    struct buffer assignments; /* uint64_t: the batch's */
    bool serves_once;
    bool is_dismissed; /* the keeper goes with it */
    int64_t close_by;
    int64_t user_time; /* that its calls have been charged */
    int64_t system_time;
    struct call_state call;
};

/* Call it on waking, and before each command. */
void host_close_desk(struct host *host, struct attempt *attempt);

/* Returns whether it took the command, as command_obey otherwise would. */
bool host_obey(struct host *host, struct attempt *attempt, Keeper__Command *command);

struct pollfd host_prepare(const struct host *host, const struct attempt *attempt);

/* Call this before attempt_advance. True means that the call has ended and the host lives on:
 * report the attempt, and then call host_rest. */
bool host_advance(struct host *host, struct attempt *attempt, int64_t now);
void host_rest(struct host *host, struct attempt *attempt);

/* And this after it. */
void host_follow(struct host *host, struct attempt *attempt, bool tick);

/* Forgets a closing host once its tree has gone. Returns whether the keeper is to exit. */
bool host_sweep(struct host *host, struct attempt *attempt);

/* Whether the keeper's tree is one that the agent is to hear nothing of. */
static inline bool host_is_off_duty(const struct host *host) {
    return host->stage >= HOST_RESTING;
}

/* Whether a Start would have to wait for a host that died at rest to be cleared away. */
static inline bool host_is_in_the_way(const struct host *host) {
    return host->stage == HOST_CLOSING && !host->is_dismissed;
}
