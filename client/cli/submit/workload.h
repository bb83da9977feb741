/* The tasks that a command line asks for: one command, an array, or a task for each line of a list.
 */
#pragma once

#include "client/cli/command.h"

/* Adds them to a new job, or to an open one, and says how many. Nothing is sent. */
bool workload_add(halter_job *job, const struct invocation *invocation, uint64_t *count);

/* The file of --each-line or --from, or NULL. */
const char *workload_list(const struct job_options *options);

/* A descriptor of the caller's own for the FILE or "-" that an option names, or -1. */
int workload_open(const char *option, const char *path);
