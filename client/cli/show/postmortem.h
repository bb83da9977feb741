/* What is said under a failure's first line: its diagnosis, its last words, and what to run next.
 */
#pragma once

#include "client/cli/show/diagnosis.h"

struct postmortem {
    const struct invocation *invocation;
    uint64_t job;
    int descriptor;
    enum diagnosis_length length;
    bool with_tail;
    bool always_advises; /* even on a task that only exited, and has no diagnosis */
};

/* `diagnosis` may be NULL, and so may `group`, which is the task's. */
void postmortem_print(const struct postmortem *postmortem, halter_task *task,
                      const halter_diagnosis *diagnosis, const halter_group *group);

/* Likewise, with the task's own diagnosis. */
void postmortem_print_task(const struct postmortem *postmortem, halter_task *task,
                           const halter_group *group);

/* Whether a debugger could show anything about such a failure. */
bool postmortem_is_debuggable(halter_reason reason);

/* Tells someone who is waiting that a task is held: why, where, and how to attach. */
void postmortem_announce_held(const struct invocation *invocation, uint64_t job, halter_task *task,
                              bool in_full);
