/* The job options that say where and when tasks run. Only those that were given are set, so that a
 * retry changes nothing else. Mistakes that the library finds are left in the job. */
#pragma once

#include "client/cli/command.h"

bool placement_apply(halter_client *client, halter_job *job, const struct job_options *options);

/* Those that one task can have. Takes NULL. */
void placement_apply_to_task(halter_task *task, const struct job_options *options);

/* Passes on the job's notes, which say so if no agent could ever fit its tasks. */
void placement_warn(const halter_job *job, const struct job_options *options);

/* Whether some agents might not fit the tasks, in which case the user wants to hear at once. */
bool placement_is_choosy(const struct job_options *options);
