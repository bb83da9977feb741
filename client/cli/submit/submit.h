/* From a command line to a submitted job. */
#pragma once

#include "client/cli/command.h"

/* Connects, submits and fills the target; or fails and leaves it zeroed. `halted` is as if --debug
 * were among the options. */
bool submit_job(const struct invocation *invocation, bool halted, struct target *target);

/* Whether a list, stdin or files are read before there is a job. That may take any time, and
 * meanwhile Ctrl-C must simply end this process. */
bool submit_reads_first(const struct job_options *options);
