/* What a command is given, and the steps that commands share.
 *
 * A command returns the process's exit status. Nothing above it could do more with a failure than
 * print it, so a step that returns false or NULL has already told the user why. Text for people
 * and data for stdout go through console.h. */
#pragma once

#include "client/cli/console.h"
#include "client/cli/grammar/invocation.h"
#include "client/cli/text.h"
#include "common/exit_status.h"

/* Sets of states, as a halter_selection takes them. */
enum {
    STATES_ALL = (1 << HALTER_STATE_COUNT) - 1,
    STATES_UNFINISHED = (1 << HALTER_SUCCEEDED) - 1,
    STATES_FINISHED = STATES_ALL - STATES_UNFINISHED,
};

/* ---- Shared steps */

/* Prints the library's message, and returns false. */
bool command_report(const halter_error *error);

/* Says what is wrong, and returns STATUS_ERROR. */
int command_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Passes one of the library's notices to the user. */
void command_notice(void *unused, const char *message);

/* Connects as the options of every command say. */
halter_client *command_connect(const struct invocation *invocation);

/* Connects, takes the step and disconnects. Returns an exit status. */
int command_with_client(const struct invocation *invocation,
                        bool (*step)(const struct invocation *invocation, halter_client *client));

/* A command for the user to paste, for free(): "halter", the formatted words, and whichever options
 * found this farm. */
char *command_suggest(const struct invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

/* The tasks that a command acts on, and the connection that reaches them. */
struct target {
    halter_client *client;
    halter_job *job;
    halter_selection selection; /* ids is NULL for a whole job */
};

/* "job 3" or "3.0-15", for a message. */
struct phrase command_name_target(const struct target *target);

/* These connect and fill a target from the first operand, or fail and leave it zeroed. That is a
 * SET, narrowed by --state, or a JOB. */
bool command_open_set(const struct invocation *invocation, struct target *target);
bool command_open_job(const struct invocation *invocation, struct target *target);

void command_close(struct target *target);

/* Says that the target has no task. Returns false. */
bool command_say_empty(const struct target *target);

/* Cancels a job that this command started. If that fails, it says how to try again. */
bool command_cancel_own(const struct invocation *invocation, halter_job *job);

/* ---- The commands */

int command_up(const struct invocation *invocation);
int command_down(const struct invocation *invocation);
int command_farms(const struct invocation *invocation);
int command_keys_rotate(const struct invocation *invocation);
int command_coordinator(const struct invocation *invocation);
int command_doctor(const struct invocation *invocation);
int command_complete(const struct invocation *invocation);
int command_gateway(const struct invocation *invocation);
int command_agent(const struct invocation *invocation);
int command_agents(const struct invocation *invocation);
int command_agents_debug(const struct invocation *invocation);
int command_agents_drain(const struct invocation *invocation);
int command_alloc_slurm(const struct invocation *invocation);
int command_alloc_sge(const struct invocation *invocation);
int command_alloc_list(const struct invocation *invocation);
int command_alloc_remove(const struct invocation *invocation);
int command_run(const struct invocation *invocation);
int command_submit(const struct invocation *invocation);
int command_shim(const struct invocation *invocation);
int command_wait(const struct invocation *invocation);
int command_cancel(const struct invocation *invocation);
int command_retry(const struct invocation *invocation);
int command_add(const struct invocation *invocation);
int command_close_job(const struct invocation *invocation);
int command_release(const struct invocation *invocation);
int command_forget(const struct invocation *invocation);
int command_status(const struct invocation *invocation);
int command_tasks(const struct invocation *invocation);
int command_output(const struct invocation *invocation);
int command_crashes(const struct invocation *invocation);
int command_explain(const struct invocation *invocation);
int command_stacks(const struct invocation *invocation);
int command_analyze(const struct invocation *invocation); /* halter report */
int command_web(const struct invocation *invocation);
int command_fetch(const struct invocation *invocation);

/* Is given either a SET or a job to submit. */
int command_debug(const struct invocation *invocation);
