/* Adding tasks to a job, and what is particular to each. Until they are sent, their records are in
 * the roster of the job's draft; or of its sequel, if the job is open and has been submitted.
 *
 * A failure in any of these is that draft's mistake. */
#pragma once

#include "client/lib/draft.h"

/* The draft that takes the job's next task, or NULL if there is none or it has a mistake in it. */
struct draft *record_draft(halter_job *job);

/* Whether the job has such a task, and its record can still change. */
bool record_is_unsent(const halter_job *job, uint64_t id);

/* What a task's setter returns, whether or not it got to edit. */
int record_outcome(const halter_task *task);

halter_task *record_add(halter_job *job, const Wire__Record *record);

/* Merges more into the record of a task that has yet to be sent, as roster.h describes. Returns
 * record_outcome. */
int record_amend(halter_task *task, const Wire__Record *more);
