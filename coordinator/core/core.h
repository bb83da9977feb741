/* The coordinator's decisions: which task runs where, what each result means, and when an agent is
 * lost. The core makes no system call, so the simulator runs the very same code.
 *
 * Work goes in turns. core_begin gives the time, any number of events follow, and core_decide
 * returns their effects. The caller must commit the rows before it delivers the orders. If it
 * cannot, it frees the core and restores another from the last commit, as after a crash.
 *
 * The core copies what it is given. It holds unfinished jobs only, and only those of their tasks
 * that are unfinished and have been assigned or have terms of their own. */
#pragma once

#include "coordinator/core/rows.h"
#include "coordinator/core/terms.h"
#include "proto/model/limits.h"
#include "proto/model/needs.h"

struct core;

struct delivery {
    uint64_t session;
    const Wire__Order *orders; /* the caller adds specs and records */
    size_t order_count;
};

struct departure {
    uint64_t incarnation;
    char name[LIMIT_NAME + 1];
    bool orderly;
};

/* Valid until the next core_begin. */
struct effects {
    struct buffer attempts;   /* const struct attempt_row *, to write */
    struct buffer jobs;       /* const struct job_row *, to write */
    struct buffer drops;      /* struct drop, to apply in order */
    struct buffer agents;     /* const struct agent_row *, to write */
    struct buffer departures; /* struct departure: agents whose rows to delete first */
    struct buffer hang_ups;   /* uint64_t: sessions that have ended */
    struct buffer deliveries; /* struct delivery */
    bool agents_changed;      /* and with them, perhaps, any job's notes */
    int64_t wake;             /* when to run a turn, even with no event */
};

/* Assignments are numbered from `first_assignment`, which must lie beyond all earlier ones. */
struct core *core_new(int64_t lease, uint64_t first_assignment, int64_t now);

/* Takes NULL. */
void core_free(struct core *core);

/* Restore agents; then unfinished jobs in order of id, admitting those of their tasks that have no
 * row and still wait; then the attempts that are not closed. */
void core_restore_agent(struct core *core, const struct agent_row *row);
void core_restore_job(struct core *core, const struct job_row *row, const Wire__Spec *spec);
void core_restore_attempt(struct core *core, const struct attempt_row *row,
                          const struct terms *terms);

/* Each task that has no row is admitted once its job has been submitted, extended or restored:
 * singly if it has terms, and otherwise in a set, which is left empty. */
void core_admit_task(struct core *core, uint64_t job_id, uint32_t task, const struct terms *terms);
void core_admit_plain(struct core *core, uint64_t job_id, struct idset *ids);

/* Some of the job's tasks have records of this size, which limits how many are queued ahead. */
void core_note_record_size(struct core *core, uint64_t job_id, uint64_t size);

/* `now` is for leases and `date` is for people. */
void core_begin(struct core *core, int64_t now, int64_t date);
const struct effects *core_decide(struct core *core);

/* ---- Events from clients */

/* A client's id is the same on each of its connections. One that leaves without a goodbye has a
 * while to come back, before the jobs that are tethered to it are cancelled. */
void core_client_arrives(struct core *core, uint64_t client);
void core_client_leaves(struct core *core, uint64_t client, bool said_goodbye);

/* It waits for those of Spec.after that are unfinished, which must have lower ids. The row lasts
 * until the next core_begin, at least. */
const struct job_row *core_submit(struct core *core, uint64_t job_id, const Wire__Spec *spec,
                                  uint64_t tasks, uint64_t client);

/* Fails the admitted tasks of a job that was to come after one that has ended badly. */
void core_strand(struct core *core, uint64_t job_id, const struct job_row *blocker);

/* For a job that is open. */
void core_extend(struct core *core, uint64_t job_id, uint64_t tasks, bool close);

/* A retry begins a turn, so that the stored rows are the latest. core_reopen comes first, and then
 * the others for the tasks that are to wait again. Those that were dropped, and those whose rows
 * leave no trace, go to core_retry_rowless by the state that they were in, and are then admitted as
 * new ones are. */
struct reopening {
    const struct job_row *row;
    const Wire__Spec *spec;
    bool spec_changed;
    int64_t first_failure; /* of those that stay failed */
    uint64_t tether;       /* a client, or 0 */
};
void core_reopen(struct core *core, const struct reopening *reopening);
void core_retry_task(struct core *core, const struct attempt_row *last, const struct terms *terms);
void core_retry_rowless(struct core *core, uint64_t job_id, Wire__State was,
                        const struct idset *ids);

/* These return how many tasks they affected. `ids` may be NULL for all. Cancelling all the tasks
 * of an open job closes it, and cancelling one rank cancels them all. */
uint64_t core_cancel(struct core *core, uint64_t job_id, const struct idset *ids, uint32_t states);
uint64_t core_release(struct core *core, uint64_t job_id, const struct idset *ids, uint32_t states);
uint64_t core_forbid_requeue(struct core *core, uint64_t job_id, const struct idset *ids,
                             uint32_t states);

/* Ends the job's cancelled attempts without waiting for agents, which must all be absent. They kill
 * them when they reconcile. */
void core_abandon_cancelled(struct core *core, uint64_t job_id);

bool core_mark_agent(struct core *core, const char *name, bool debug, struct error *error);
bool core_drain_agent(struct core *core, const char *name, struct error *error);

/* ---- Events from agents
 *
 * A session is the caller's name for one connection, and is never 0. An agent's session ends when
 * it joins on another or is lost, and the core then ignores it. */

bool core_join(struct core *core, uint64_t session, const Wire__AgentHello *hello,
               struct error *error);
bool core_has_session(const struct core *core, uint64_t session);
void core_disconnect(struct core *core, uint64_t session);

/* The agent may be sent a pong for its ping. */
void core_ping(struct core *core, uint64_t session);

void core_report(struct core *core, uint64_t session, const Wire__Report *report);

/* Tells it to hand its work back and exit. */
void core_dismiss(struct core *core, uint64_t session);

/* The caller was not listening for a while, so nobody's silence means anything. */
void core_restart_leases(struct core *core);

/* A submission started the farm, so its own agent is all that a gang can hope for. */
void core_set_on_demand(struct core *core);

/* The agents that it has are all that it will get. */
void core_fix_complement(struct core *core);
bool core_has_complement(const struct core *core);

/* The longest wall time of an agent that can be had if tasks wait for one, or 0. While there is
 * one the farm counts as having an ordinary agent, and notes do not say that agents are lacking. */
void core_set_prospect(struct core *core, int64_t wall_time);

/* ---- Questions */

size_t core_job_count(const struct core *core);

/* NULL unless it is unfinished. It may be ahead of the store. */
const struct job_row *core_job(const struct core *core, uint64_t job_id);

/* The attempt that this agent holds under this number, or NULL. */
const struct attempt_row *core_assignment(const struct core *core, uint64_t session,
                                          uint64_t assignment);

/* The session of the agent that holds it, or 0. */
uint64_t core_holder(const struct core *core, uint64_t assignment);

/* Of the gang in which the session holds `assignment`: false if that rank has ended. `holder` is 0
 * while its agent is away. */
bool core_find_rank(const struct core *core, uint64_t session, uint64_t assignment, uint32_t rank,
                    uint64_t *holder);

/* Tasks that wait only for an agent, and are alike. */
struct backlog {
    uint64_t job;
    struct needs needs; /* of one task or rank; its tags point into the core */
    uint64_t tasks;     /* that could start now. A gang counts as one */
    uint32_t ranks; /* that must have room together: 1 unless it is a gang that needs its slots */
    int64_t time;   /* what an agent must have left to be given one, or 0 */
};

/* Appends them, highest priority first, apart from those that are for a particular agent. */
void core_list_backlog(const struct core *core, struct buffer *backlog);

/* Whether that agent has any attempt. */
bool core_is_busy(const struct core *core, uint64_t session);

bool core_has_assigned(const struct core *core, uint64_t session, uint64_t job);

/* Appends a Wire__Agent for each, which points into the core. */
void core_list_agents(const struct core *core, struct buffer *agents);

/* These append sentences, each with its NUL: for what is amiss with the job, and for what its tasks
 * wait for in the ordinary course. */
void core_explain(const struct core *core, uint64_t job_id, struct buffer *notes);
void core_explain_waits(const struct core *core, uint64_t job_id, struct buffer *waits);

/* Likewise, if Halter itself has ended the job early. */
void core_explain_cutoff(const struct job_row *row, struct buffer *notes);

/* Appends what a task that no agent has is waiting for: "task 3.4", "2 free GPUs". */
void core_explain_task(const struct core *core, uint64_t job_id, uint32_t task,
                       struct buffer *phrase);

/* How the tasks of a job with a blocker have failed. The caller frees its message. */
Wire__Status core_stranded_status(const struct job_row *row, int64_t date);
