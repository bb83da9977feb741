/* The agent's hosts: keepers whose trees outlive their attempts, and the batches of calls that they
 * are given. agent/keeper/calls/host.h has the other half.
 *
 * A host belongs to one job. It holds no slot between batches, and lasts until it has served its
 * share, has been idle too long, is in another task's way, or its job has ended. */
#pragma once

#include "agent/calls/inbox.h"
#include "common/list.h"
#include "keeper.pb-c.h"

struct agent;
struct command;
struct host;
struct task;

struct hosts {
    struct list busy;
    struct list idle; /* longest idle first */
    struct list closing;
};

/* Gives the task the keeper of an idle host, if it is a call and one will do. Returns the command
 * that the host was started with, or NULL. */
const struct command *host_rejoin(struct task *task);

/* Closes idle hosts that have what the task needs, and returns whether none is left. */
bool hosts_make_way(const struct task *task);

/* freight_is_ready for any task. A job's calls wait together, for the folder of its next host. */
bool host_is_provided(struct task *task);

/* Makes a call's command that of a host. */
void host_direct(const struct task *task, struct command *command);

/* For a call that has just started, and has an ordinary keeper. */
void host_new(struct task *task, const struct command *command);

/* Adds a batch to a call's Start: that call, and others from the queue to follow it. */
void host_load(struct task *task, Keeper__Start *start);

/* Some of the batch have ended, and the others but one will not start. Returns that one. */
struct task *host_hear_sprint(struct host *host, const Keeper__Sprint *sprint);

struct inbox *host_inbox(struct host *host);

/* The last call of its batch has ended, and it lives on. */
void host_rest(struct host *host, const Wire__Status *status);

/* Its keeper was killed. The calls behind the first are lost with it. */
void host_lose_tasks(struct host *host);

/* It has died under this call, which gets its folder: a diagnosis needs the program that is there.
 */
void host_bequeath(struct host *host, struct task *task);

/* Once its tree has gone. Takes NULL. */
void host_free(struct host *host);

/* Call it on each turn, after starting tasks. */
void hosts_tend(struct agent *agent);

static inline bool hosts_are_gone(const struct hosts *hosts) {
    return !hosts->idle.first && !hosts->closing.first;
}
