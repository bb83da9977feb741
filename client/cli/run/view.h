/* The ways in which `run` can show a job's output. Each is a struct that starts with this one.
 *
 * No view ever prints two attempts as if they were one. Functions that return bool do so as a
 * transfer does. */
#pragma once

#include "client/cli/command.h"

struct view {
    /* Takes every event that has a task, and the task's handle with the last of them. */
    bool (*take)(struct view *view, const halter_event *event);

    /* Optional. Prints what has arrived, without waiting. Sets *busy if there may be more. */
    bool (*pump)(struct view *view, bool *busy);

    /* Optional. The job has ended: prints what is still held back. */
    bool (*finish)(struct view *view);

    void (*free)(struct view *view);

    /* Tasks that it cancelled, because the attempt that it had printed from was lost. */
    uint64_t abandoned;
};

/* Output as it is written: one task's as it is, and several tasks' in whole lines. */
struct view *view_live(const struct invocation *invocation, halter_job *job);

/* Each task's whole output, in the order in which they finish. */
struct view *view_whole(const struct invocation *invocation);

/* Each task's whole output, in order of id. */
struct view *view_ordered(const struct invocation *invocation, halter_job *job);
