/* Deciding whether a task that has crashed is held, or leaves a core.
 *
 * The agent caps how many tasks it holds at once. The coordinator caps how many of a job's crashes
 * with one cause are held or dumped across the farm, so it is asked, and the process waits. */
#pragma once

#include "common/list.h"
#include "keeper.pb-c.h"

struct agent;
struct task;

/* Zeroed, it is ready. */
struct hold {
    uint64_t cause;
    bool is_claiming;
    struct list_node in_holds; /* while it is held, or has been told to be */
    char *dump;                /* a folder that awaits the task's end, or NULL */
};

/* Call it with all of its keeper's news, before the status is noted. */
void hold_hear(struct task *task, const Keeper__News *news);

/* Asks again, on a new connection. */
void hold_renew_claim(struct task *task);

void hold_answer(struct agent *agent, const Wire__Claim *claim);

/* It has ended, and its result is wanted. */
void hold_ship_dump(struct task *task);

void hold_free(struct task *task);
