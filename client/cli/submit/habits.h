/* Hints for two habits from the shell and from xargs. With either, a job would run without the
 * input that was meant for it, and might well succeed. */
#pragma once

#include "client/cli/command.h"

void habits_remark(const struct invocation *invocation);
