/* What a job's report needs, read with as little work for each task as will do. Visitors go on for
 * as long as they return true. */
#pragma once

#include "coordinator/store/store.h"

/* From `task` on, in order of task and then newest first, of the attempts that have started. A row
 * has only its task, number, agent, slots, skew, vacated, and its status's state, reason and times.
 */
void store_each_started(struct store *store, uint64_t job, uint32_t task, attempt_visitor *visit,
                        void *context);

/* Tasks that began to wait after their job was submitted. */
struct admission_row {
    uint64_t id;
    struct idrange tasks;
    int64_t date;
};

void store_add_admissions(struct store *store, uint64_t job, const struct idset *tasks,
                          int64_t date);

/* From `id` on, in order. */
void store_each_admission(struct store *store, uint64_t job, uint64_t id,
                          bool (*visit)(void *context, const struct admission_row *row),
                          void *context);
