/* Probes: the libraries in agent/probes/, which the dynamic loader is told to put into a task's
 * programs.
 *
 * An environment here is an argz in a buffer, as Start.environment takes it. */
#pragma once

#include <limits.h>

#include "common/buffer.h"
#include "common/error.h"

/* Has every dynamically linked program that starts in `environment` load halter-probe-NAME.so,
 * after whatever it preloads already. */
bool probe_preload(struct buffer *environment, const char *name, struct error *error);

/* For the environment of a job that a task has submitted, which has that task's. */
void probe_remove_all(struct buffer *environment);

/* A path to something that is installed with the probes, fit to be an item of such a list. */
bool probe_find(char path[PATH_MAX], const char *file, struct error *error);
