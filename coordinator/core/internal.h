/* What the core's files call in each other. */
#pragma once

#include "coordinator/core/objects.h"

/* job.c */
struct job *job_find(const struct core *core, uint64_t id);
struct job *job_new(struct core *core, const struct job_row *row, const Wire__Spec *spec);
void job_specify(struct core *core, struct job *job, const Wire__Spec *spec);
void job_refresh(struct core *core, struct job *job);
void job_reconsider(struct core *core, struct job *job); /* an idle agent might do after all */
uint64_t job_room(const struct job *job);                /* how many more it may have assigned */
void job_touch(struct core *core, struct job *job);      /* its row has changed */
void job_settle_all(struct core *core);
void job_free(struct core *core, struct job *job);

/* selection.c */
void selection_cut_off(struct core *core, struct job *job, enum cutoff cutoff);
void selection_strand(struct core *core, struct job *job, const struct job_row *blocker);

/* lane.c */
struct lane *lane_get(struct job *job, const Wire__Needs *own);
uint64_t lane_waiting(const struct lane *lane);
bool lane_has_suspect_for(const struct lane *lane, const struct agent *agent);
bool lane_has_task_for(const struct lane *lane, const struct agent *agent);
void lane_refresh(struct core *core, struct lane *lane);
void lane_end_turn(struct core *core, struct lane *lane);
struct lane *lane_first_for(struct core *core, struct job *job, struct agent *agent);
struct lane *lane_next_for(const struct lane *lane, const struct agent *agent);
void lane_respecify_all(struct core *core, struct job *job);
void lane_free_all(struct core *core, struct job *job);

/* room.c */
enum {
    LACKS_CPUS = 1 << 0,
    LACKS_MEMORY = 1 << 1,
    LACKS_GPUS = 1 << 2,
};
struct load room_demand(const struct lane *lane, const struct agent *agent);
unsigned room_lacks(const struct agent *agent, struct load taken, struct load demand);
bool room_could_hold(const struct agent *agent, const struct lane *lane);   /* if it were empty */
struct load room_taken(const struct agent *agent, const struct lane *lane); /* or kept from it */
struct load room_before_claim(const struct agent *agent);
bool room_admits(const struct agent *agent, const struct lane *lane);
bool room_claim_ignores(const struct agent *agent, const struct lane *lane);
void room_charge(struct agent *agent, struct attempt *attempt, struct load load);
uint64_t room_impatience(const struct core *core, const struct lane *lane);
bool room_is_claimable(const struct agent *agent, const struct lane *lane);
bool room_wants_claim(const struct core *core, const struct lane *lane);
bool room_may_claim(const struct core *core, const struct agent *agent, const struct lane *lane);
void room_claim(struct core *core, struct agent *agent, struct lane *lane, struct load load);
void room_release(struct core *core, struct agent *agent);
void room_trim_claims(struct core *core, struct lane *lane);

/* dependency.c */
void dependency_await_tasks(struct attempt *attempt, const struct terms *terms);
void dependency_await_jobs(struct core *core, struct job *job, const Wire__Spec *spec);
void dependency_cut(struct links *links);
uint32_t dependency_task_of(const struct link *link);
void dependency_end_task(struct core *core, struct job *job, uint32_t task, Wire__State state);
void dependency_end_tasks(struct job *job, const struct idset *ids, Wire__State state);
void dependency_fail_waiters(struct core *core, struct job *job);
void dependency_end_job(struct core *core, struct job *job);
void dependency_free_all(struct job *job);

/* tether.c */
void tether_tie(struct core *core, struct job *job);
void tether_untie(struct core *core, struct job *job);
void tether_restart_graces(struct core *core);
void tether_expire(struct core *core);
void tether_free_all(struct core *core);

/* attempt.c */
struct attempt *attempt_find(const struct core *core, uint64_t assignment);
struct attempt *attempt_new(struct lane *lane, uint32_t task, uint32_t number);
void attempt_index(struct attempt *attempt); /* as that of a task with terms */
struct attempt *attempt_unused(struct core *core, struct attempt *last);
void attempt_touch(struct core *core, struct attempt *attempt);
void attempt_enqueue(struct core *core, struct attempt *attempt);
void attempt_place(struct core *core, struct attempt *attempt, struct agent *agent);
void attempt_charge(struct attempt *attempt, struct load load);
void attempt_update(struct core *core, struct attempt *attempt, const Wire__Update *update);
void attempt_lose(struct core *core, struct attempt *attempt, const char *why, bool handed_back);
bool attempt_revive(struct core *core, struct attempt *attempt, struct agent *agent);
void attempt_fail(struct core *core, struct attempt *attempt); /* by its own fault */
void attempt_requeue(struct core *core, struct attempt *attempt);
void attempt_detain(struct core *core, struct attempt *rank, const Wire__Status *status);
void attempt_discharge(struct core *core, struct attempt *rank, Wire__Status status); /* to wait */
void attempt_decide(struct core *core, struct attempt *attempt, Wire__Status status);
void attempt_decide_cancelled(struct core *core, struct attempt *attempt);
void attempt_forestall(struct core *core, struct attempt *attempt, Wire__Status status);
void attempt_free(struct core *core, struct attempt *attempt);

/* assignment.c */
struct attempt *assignment_choose(struct core *core, struct lane *lane, const struct agent *agent);
void assignment_make(struct core *core, struct attempt *attempt, struct agent *agent);
void assignment_send(struct core *core, struct attempt *attempt);
void assignment_make_next(struct core *core, struct lane *lane, struct agent *agent);
void assignment_resend(struct core *core, struct attempt *attempt);
void assignment_recall(struct core *core, struct attempt *attempt);
void assignment_take_back(struct core *core, struct attempt *attempt);

/* agent.c */
struct agent *agent_named(const struct core *core, const char *name);
struct agent *agent_of_session(const struct core *core, uint64_t session);
struct agent *agent_of_incarnation(const struct core *core, uint64_t incarnation);
void agent_refresh(struct core *core, struct agent *agent);
void agent_touch(struct core *core, struct agent *agent); /* its row has changed */
bool agent_has_ordinary(const struct core *core);         /* or the prospect of one */
void agent_expect_ordinary(struct core *core);
void agent_expire_leases(struct core *core);
void agent_free(struct core *core, struct agent *agent);

/* role.c */
void role_send(struct core *core, struct agent *agent);

/* order.c: these do nothing for an absent agent, which is told when it reconciles. */
void order_add(struct core *core, struct agent *agent, Wire__Order order);
void order_about(struct core *core, struct agent *agent, Wire__Order__Kind kind,
                 uint64_t assignment);
Wire__Order order_new(Wire__Order__Kind kind);

/* posting.c */
struct posting *posting_find(const struct core *core, const struct job *job,
                             const struct agent *agent);
struct posting *posting_get(struct core *core, struct job *job, struct agent *agent);
void posting_free(struct core *core, struct posting *posting);

/* schedule.c */
bool schedule_allows_debug_agents(const struct job *job);
bool schedule_is_meant_for(const struct job *job, const struct agent *agent);
bool schedule_may_run(const struct core *core, const struct job *job, const struct agent *agent);
void schedule_end_turn(struct core *core, struct lane *lane);
void schedule(struct core *core);

/* queue.c */
void queue_make_way(struct core *core, struct job *job);
void queue_fill(struct core *core, struct agent *agent);
void queue_share_all(struct core *core);

/* survey.c */
void survey(const struct core *core, struct job *job);
const char *survey_misfit(const struct core *core, struct lane *lane);

/* blame.c */
bool blame_shuns(const struct posting *posting);
bool blame_takes(struct core *core, struct attempt *attempt, struct posting *posting);
void blame_doubt(struct core *core, struct attempt *attempt, struct posting *posting);
void blame_judge(struct core *core);

/* gang.c */
void gang_specify(struct core *core, struct job *job, const Wire__Spec *spec);
void gang_stir(struct core *core, struct gang *gang); /* it is to be tended */
void gang_launch(struct core *core, struct gang *gang, const struct berth *berths, size_t count);
void gang_refuse(struct core *core, struct gang *gang, const char *why);
void gang_end_rank(struct core *core, struct attempt *rank, Wire__Status status);
void gang_review(struct core *core, struct gang *gang); /* its last rank may have ended */
void gang_tend_all(struct core *core);
void gang_free(struct gang *gang);

/* muster.c */
bool muster_take_turn(struct core *core, struct gang *gang); /* true if it waits no more */
void muster_review_claims(struct gang *gang);
uint64_t muster_capacity(const struct gang *gang, const struct agent *agent); /* in ranks */
bool muster_describe_misfit(const struct core *core, const struct gang *gang, struct buffer *text);

/* layout.c */
void layout_charge(struct core *core, struct gang *gang);
Wire__Gang *layout_of(struct core *core, const struct attempt *rank);
void layout_free_all(struct core *core);

/* culprit.c */
void culprit_note_date(struct core *core, struct agent *agent, int64_t date);
void culprit_note_status(struct core *core, struct attempt *rank, const Wire__Status *status);
void culprit_note_loss(struct attempt *rank);
void culprit_restore(struct attempt *rank);
struct attempt *culprit_find(const struct gang *gang); /* among the detained, or NULL */
bool culprit_is_alike(const struct attempt *rank, const struct attempt *culprit);

/* seat.c */
void seat_serve(struct core *core, struct agent *agent);
int64_t seat_await(struct core *core, struct gang *gang); /* returns when to call again */

/* complement.c */
bool complement_is_full(const struct core *core);
void complement_review(struct core *core);

/* deadline.c */
int64_t deadline_time_needed(const struct job *job);
bool deadline_allows(const struct core *core, const struct job *job, const struct agent *agent);
bool deadline_excuses(struct core *core, struct attempt *attempt, bool handed_back); /* its loss */
void deadline_review_all(struct core *core);
bool deadline_describe(const struct job *job, struct buffer *text); /* what it waits for */
