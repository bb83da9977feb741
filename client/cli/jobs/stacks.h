/* What `halter stacks --json` prints. */
#pragma once

#include <jansson.h>

#include "client/cli/command.h"

/* The tree and, for a traced job, the pending messages, which it waits for. */
json_t *stacks_json(const struct target *target, const halter_stacks *stacks);
