/* A task's diagnosis, on its way from whoever made it, through the symbolizer, to the attempt's
 * DIAGNOSIS stream. It is stored when the task is held or has ended, and the result waits for it.
 */
#pragma once

#include <stdbool.h>

#include "agent/diagnosis/naming.h"
#include "wire.pb-c.h"

struct task;

struct finding {
    uint64_t cause;
    struct naming naming; /* which has the diagnosis until it is stored */
};

/* Copies `diagnosis`, which replaces any earlier one. Frames that have a function are left as they
 * are. Call it before noting the status that it explains, which then gets its cause. */
void finding_take(struct task *task, const Wire__Diagnosis *diagnosis);

void finding_stamp(const struct task *task, Wire__Status *status);

/* Stores what is due. False while the symbolizer has it. */
bool finding_advance(struct task *task);

void finding_free(struct task *task);
