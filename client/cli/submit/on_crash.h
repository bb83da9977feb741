/* The options --on-crash and --hold-time. */
#pragma once

#include "client/cli/command.h"

bool on_crash_apply(halter_job *job, const struct job_options *options);
