/* The objects that --json prints, and that `halter web` serves. */
#pragma once

#include <jansson.h>

#include "client/cli/command.h"

json_t *json_of_job(const halter_job *job);
json_t *json_of_task(uint64_t job, const halter_task *task);
json_t *json_of_agent(const halter_agent_info *agent);
json_t *json_of_group(const struct invocation *invocation, uint64_t job, const halter_group *group);
