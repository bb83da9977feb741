/* The agent's batch job is about to end, and would take its tasks' stacks with it. */
#pragma once

struct agent;

/* Starts no more tasks, and ends those that run as if they had passed a time limit. */
void curfew_impose(struct agent *agent, char *reason);
