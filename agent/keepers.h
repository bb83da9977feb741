/* The agent's pool of keepers, and its end of their sockets. */
#pragma once

#include <limits.h>

#include "agent/children.h"
#include "common/list.h"
#include "keeper.pb-c.h"

struct agent;
struct host;
struct keeper;
struct task;

struct keepers {
    struct agent *agent;
    char program[PATH_MAX];
    struct list all;
    struct list idle;    /* longest idle first */
    struct list dead;    /* with tasks whose trees may not be dead yet */
    struct list brisk;   /* whose last task was quick, and that began another in this turn */
    struct list talking; /* with commands to send */
    size_t stuck;        /* that cannot write to the spool */
    int64_t lease_end;   /* as they were last told */
};

bool keepers_init(struct keepers *keepers, struct agent *agent, struct error *error);

/* A keeper for this task, which hears from it through task_hear or task_lose_keeper. */
struct keeper *keepers_hire(struct keepers *keepers, struct task *task, struct error *error);

/* The task of the next keeper that may be sent a successor in this turn, or NULL. */
struct task *keepers_next_brisk(struct keepers *keepers);

/* The task is to follow the keeper's own: see keeper/successor.h. Its Start comes next. */
void keeper_set_successor(struct keeper *keeper, struct task *task);

/* The ancestor of all its task's processes; or 0, once it has died. */
pid_t keeper_pid(const struct keeper *keeper);

/* Queues a command about its task. */
void keeper_command(struct keeper *keeper, Keeper__Command *command);

/* Likewise about one that waits behind it, or about none. */
void keeper_command_about(struct keeper *keeper, uint64_t assignment, Keeper__Command *command);

/* A keeper that has a host frees it, and is not in the pool. Between batches it can be hired by
 * name, unless it has gone. */
void keeper_set_host(struct keeper *keeper, struct host *host);
struct host *keeper_host(const struct keeper *keeper);
bool keeper_rehire(struct keeper *keeper, struct task *task);

/* Sends what is queued, and lets go of keepers that have long been idle. Call it on each turn. */
void keepers_tend(struct keepers *keepers);

/* Every dead keeper's tree has now been killed. */
void keepers_report_dead(struct keepers *keepers);

/* Cuts every lifeline. No task hears from its keeper again. */
void keepers_dismiss_all(struct keepers *keepers);

/* For a command that says nothing but its kind. */
#define KEEPER_NOTHING (&(Wire__Empty)WIRE__EMPTY__INIT)

#define KEEPER_COMMAND(KIND, field, value)                                                         \
    ((Keeper__Command){.base = PROTOBUF_C_MESSAGE_INIT(&keeper__command__descriptor),              \
                       .body_case = KEEPER__COMMAND__BODY_##KIND,                                  \
                       .field = (value)})
