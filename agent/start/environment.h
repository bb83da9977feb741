/* A task's environment is its submitter's, except where a variable describes the machine or its
 * batch allocation. Those come from the agent. What the job set explicitly wins over both. */
#pragma once

#include "common/buffer.h"
#include "wire.pb-c.h"

/* Appends an argz, without the HALTER_ variables that name the task. `beside_submitter`
 * means that the submitter's describe this machine just as well, and are kept. */
void environment_compose(const Wire__Spec *spec, bool beside_submitter, struct buffer *composed);

/* Appends a job's composed environment, as one task's record changes it. `gpus` is the task's
 * CUDA_VISIBLE_DEVICES, unless it is NULL or the user has set that. */
void environment_adapt(const struct buffer *composed, const Wire__Spec *spec,
                       const Wire__Record *record, const char *gpus, struct buffer *adapted);

/* ---- One variable of an environment, which is an argz. */

/* Its value, which points into the environment; or NULL. */
char *environment_get(const struct buffer *environment, const char *name);

void environment_set(struct buffer *environment, const char *name, const char *value);

/* For one that is a list with colons between its items. */
void environment_prepend(struct buffer *environment, const char *name, const char *item);
void environment_append(struct buffer *environment, const char *name, const char *item);
