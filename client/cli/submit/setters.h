/* Job options, as calls to the library's setters. */
#pragma once

#include "client/cli/command.h"

/* Sets those that were given, apart from those that make the tasks. A mistake that the library
 * finds stays in the job, whose submission then fails with it. */
bool setters_apply(const struct invocation *invocation, halter_client *client, halter_job *job);
