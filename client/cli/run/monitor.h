/* Keeps someone who waits for a job informed: a progress bar, which tasks are halted, and what the
 * job is waiting for. */
#pragma once

#include "client/cli/command.h"
#include "client/cli/run/tally.h"

struct monitor {
    const struct invocation *invocation;
    halter_job *job;
    bool with_bar;
    bool explained_halting;
    bool explained_holding;

    int64_t started;
    int64_t next_update;
    uint64_t finished_at_start;
    uint64_t finished;
    int64_t last_finish;
    struct tally tally;

    struct buffer notes; /* the job's notes, in order, and what has been done about each */
};

void monitor_start(struct monitor *monitor, const struct invocation *invocation, halter_job *job,
                   bool with_bar);

void monitor_observe(struct monitor *monitor, const halter_event *event);

/* Cheap enough for every turn of a loop. */
void monitor_update(struct monitor *monitor);

/* Removes the bar. */
void monitor_stop(struct monitor *monitor);
