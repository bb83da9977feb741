/* Answering `halter stacks`: the agent samples each of the tasks that are asked for, has the
 * samples named, and sends them as one tree. What is not ready in time is sent as it stands. */
#pragma once

#include "agent/caller.h"
#include "diagnosis.pb-c.h"

caller_handler survey_accept;

/* A sample from the task's keeper; or NULL, when the task has ended and will give none. */
void survey_hear(struct task *task, const Wire__Diagnosis *diagnosis);

/* Call it on each turn. */
void survey_tend(struct agent *agent);
