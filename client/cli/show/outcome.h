/* What became of tasks, in words. */
#pragma once

#include "client/cli/command.h"

/* How an attempt failed, to follow "task 3.7": "exited with status 2". For free(). */
char *outcome_describe(const halter_task *task);

/* The same as a whole sentence: "task 3.7 exited with status 2". For free(). */
char *outcome_headline(uint64_t job, const halter_task *task);

/* What people know a task by, other than its id: its name, or else its input; or NULL. */
const char *outcome_title(const halter_task *task);

/* "task 3.7", or "task 3.7 (a.csv)". For free(). */
char *outcome_name(uint64_t job, const halter_task *task);

/* "40% meshing", or NULL if the task has reported nothing. For free(). */
char *outcome_progress(const halter_task *task);

/* "90 succeeded, 2 failed", without the states that no task is in. For free(). */
char *outcome_count(const halter_job *job);

/* A task that never started, or was lost, has no figures for CPU and memory. */
bool outcome_is_measured(const halter_task *task);

enum colour outcome_colour(halter_state state);

/* What `run` and `wait` exit with, for a job that has ended. */
int outcome_exit_status(halter_job *job);

/* Tells the user where a halted or held task is and how to attach: in one line, or else in full. */
void outcome_announce_halted(const struct invocation *invocation, uint64_t job,
                             const halter_task *task, bool in_full);
