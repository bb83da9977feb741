/* Streams that clients open to this agent, through the coordinator's tunnel. */
#pragma once

#include "common/error.h"
#include "wire.pb-c.h"

struct agent;
struct task;

/* Accepts the stream, or returns false and says why not. `task` is the assignment that the subject
 * names. Only a handler that needs none may be given NULL, for one that has ended. */
typedef bool caller_handler(struct agent *agent, struct task *task, const Wire__Open *open,
                            struct error *error);

void caller_receive(struct agent *agent, const Wire__Open *open);
