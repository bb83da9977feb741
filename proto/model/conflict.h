/* The features that cannot go together, each pair with its reason. "What does not combine" in
 * docs/jobs.md lists them for users.
 *
 * A job is checked whenever it is given work or options: by its client, so that a refusal comes
 * before any upload, and by the coordinator at submission, extension and retry. It is not checked
 * when it is merely read, so a stored job runs whatever is added here. */
#pragma once

#include "common/error.h"
#include "wire.pb-c.h"

bool conflict_check(const Wire__Spec *spec, bool has_calls, struct error *error);
