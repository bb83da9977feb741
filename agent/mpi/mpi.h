/* What the rest of the agent sees of MPI. For a task that is no rank of a gang, these do nothing.
 *
 * The ranks of a gang share a world (world.h), which lasts for as long as any of their tasks, and
 * has sockets and a folder from when the first starts until the last has ended. */
#pragma once

#include "agent/start/command.h"
#include "keeper.pb-c.h"

struct agent;
struct task;

void mpi_admit(struct task *task);
void mpi_discard(struct task *task);

/* Before it starts: sets up its environment. */
bool mpi_apply(struct task *task, struct command *command, struct error *error);

/* As it starts. `room` must last as long as `start`. */
void mpi_brief_keeper(struct task *task, Keeper__Rank *room, Keeper__Start *start);

/* It has ended. What its MPI did may change the status, which then points into its world. */
void mpi_judge(struct task *task, Wire__Status *status);

void mpi_receive(struct agent *agent, const Wire__Share *share);

/* On each new connection. */
void mpi_resume(struct agent *agent);

/* On each turn. */
void mpi_tend(struct agent *agent);
