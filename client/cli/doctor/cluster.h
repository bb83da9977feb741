/* The checks that say whether a farm can run in the enclosing batch job. Outside one they pass. */
#pragma once

#include "client/cli/doctor/doctor.h"

bool doctor_check_time_limit(const struct invocation *invocation, struct finding *finding);
bool doctor_check_node_starts(const struct invocation *invocation, struct finding *finding);
