/* What `run` and `wait` say when a job has ended. However many tasks fail, it fits on a screen. */
#pragma once

#include "client/cli/command.h"

/* Says what failed and why, with the tail of its stderr unless the user has just seen that. */
void summary_print(const struct invocation *invocation, halter_job *job, bool stderr_shown);
