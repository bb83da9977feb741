/* The fetch with which `halter run` ends. */
#pragma once

#include "client/cli/command.h"

/* For a job with tasks that kept files. If the run `finished` they are written, and the user is
 * told where; if not, or if that fails, how to get them. */
bool fetch_after_run(const struct invocation *invocation, const struct target *target,
                     bool finished);
