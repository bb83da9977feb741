/* Names for the addresses in a task's profile and trace. They go through the symbolizer as they
 * appear, and into the attempt's NAMES stream, so that a report needs none of the task's files and
 * can be made while it runs. The result waits for the last of them. */
#pragma once

#include <stdbool.h>

#include "diagnosis.pb-c.h"

struct task;

/* An address that has been added before is ignored. Call task_advance afterwards. */
void lexicon_add(struct task *task, const char *path, const void *build_id, size_t build_id_size,
                 uint64_t address);

/* Likewise, each frame of a diagnosis, which may be NULL. */
void lexicon_add_all(struct task *task, const Wire__Diagnosis *sites);

/* False while any has yet to be named. */
bool lexicon_advance(struct task *task);

void lexicon_free(struct task *task);
