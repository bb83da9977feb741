/* The cores that the farm stores: one for each distinct stack of a job, with one attempt that had
 * it. */
#pragma once

#include <halter.h>

#include "common/error.h"

/* The same for attempts that crashed with the same stack; 0 for one that did not crash. */
uint64_t core_cause(const halter_task *task);

/* 0 unless the handle's attempt has a whole one. */
uint64_t core_size(const halter_task *task);

/* An archive of the core, and of the programs that it is of. */
halter_stream *core_read(halter_job *job, uint32_t task, uint32_t attempt, struct error *error);
