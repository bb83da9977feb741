/* Letting stored jobs and tasks into the core, once it is sure that all that they wait for exists
 * and that none waits for itself. */
#pragma once

#include "coordinator/core/graph.h"
#include "coordinator/session.h"

/* Adds a task to `graph` if it waits for others, which must be among `ids`. */
bool admission_note_task(struct store *store, uint64_t job, const struct idset *ids, uint32_t task,
                         const Wire__Record *record, struct graph *graph, struct error *error);

bool admission_check_graph(struct store *store, uint64_t job, struct graph *graph,
                           struct error *error);

/* Whether the job's stored tasks can run under this spec: see model/conflict.h. */
bool admission_check_features(struct store *store, uint64_t job, const Wire__Spec *spec,
                              struct error *error);

/* Finds the first of Spec.after that has ended without succeeding. Its note is left out. */
bool admission_find_blocker(struct store *store, const Wire__Spec *spec, struct job_row *blocker);

/* Makes a job of a draft that is whole. It may change `ids`. */
bool admission_submit(struct session *session, uint64_t job, const Wire__Spec *spec,
                      struct idset *ids, struct error *error);
