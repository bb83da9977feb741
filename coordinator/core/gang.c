/* A job whose tasks are ranks, which start together and count together.
 *
 * A rank that ends is detained: its result is stored, but decides nothing until the last has ended.
 * Then they all become final, or all wait again. So the ranks always have one attempt number, and
 * no two attempts overlap. What the others are to be told meanwhile follows from the rows alone. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/exit_status.h"
#include "common/memory.h"
#include "coordinator/core/internal.h"
#include "proto/model/status.h"

/* For the others to say what they have to, or to be held for the same fault. */
#define FOLD_GRACE (250 * MILLISECOND)

/* A rank that was held crashed before the others failed, and its script has yet to say so. */
#define RELEASE_GRACE (5 * SECOND)

void gang_specify(struct core *core, struct job *job, const Wire__Spec *spec) {
    if (spec->ranks == 0)
        return;
    struct gang *gang = job->gang = job->gang ?: NEW(struct gang);
    gang->job = job;
    gang->size = spec->ranks;
    gang->oversubscribe = spec->oversubscribe;
    gang->is_foreign = spec->foreign;
    gang->debug_rank = spec->has_debug_rank ? (int64_t)spec->debug_rank : NO_TASK;
    gang->fold_at = NEVER;
    gang->last_end = core->now;
    job->row.scattered |= gang->is_foreign;
    gang_stir(core, gang);
}

void gang_free(struct gang *gang) {
    if (gang)
        list_leave(&gang->in_core);
    free(gang);
}

void gang_stir(struct core *core, struct gang *gang) {
    gang->due = 0;
    list_join(&core->gangs, &gang->in_core);
}

/* ---- Starting */

/* All of its waiting tasks, by rank. The caller frees the array. */
static struct attempt **gather(struct core *core, struct gang *gang) {
    struct attempt **ranks = must_allocate(gang->size, sizeof(void *));
    for (uint32_t i = 0; i < gang->size; i++) {
        struct attempt *attempt = assignment_choose(core, gang->job->common, NULL);
        list_leave(&attempt->in_job);
        ranks[attempt->task] = attempt;
    }
    return ranks;
}

static void follow_clocks(struct core *core, struct gang *gang);

void gang_launch(struct core *core, struct gang *gang, const struct berth *berths, size_t count) {
    struct attempt **ranks = gather(core, gang);
    for (size_t i = 0, rank = 0; i < count; i++)
        for (uint32_t left = berths[i].ranks; left > 0; left--)
            assignment_make(core, ranks[rank++], berths[i].agent);
    layout_charge(core, gang);
    for (uint32_t rank = 0; rank < gang->size; rank++) {
        ranks[rank]->clock = CLOCK_RUNNING;
        assignment_send(core, ranks[rank]);
    }
    free(ranks);
    follow_clocks(core, gang);
    gang_stir(core, gang);
}

void gang_refuse(struct core *core, struct gang *gang, const char *why) {
    struct attempt **ranks = gather(core, gang);
    Wire__Status status = status_failed(WIRE__REASON__START, why, core->date);
    for (uint32_t rank = 0; rank < gang->size; rank++) {
        status.state = rank == 0 ? WIRE__STATE__FAILED : WIRE__STATE__CANCELLED;
        status.reason = rank == 0 ? WIRE__REASON__START : WIRE__REASON__NONE;
        status.exit_code = rank == 0 ? STATUS_CANNOT_RUN : -1;
        ranks[rank]->row.assignment = core->next_assignment++;
        attempt_decide(core, ranks[rank], status);
    }
    free(ranks);
}

/* ---- Ending */

static bool is_rerun(const struct gang *gang, const struct attempt *culprit) {
    const struct job *job = gang->job;
    bool may_requeue = !job->no_requeue;
    LIST_EACH (rank, &gang->detained, struct attempt, in_job) {
        if (rank->row.cancelling)
            return false;
        may_requeue &= !rank->row.no_requeue;
    }
    if (gang->is_foreign)
        return false;
    if (culprit->row.status.reason == WIRE__REASON__LOST)
        return may_requeue && culprit->row.losses < LIMIT_LOSSES;
    return culprit->row.failures < job->retries;
}

/* One that died of the culprit has not failed, however it went. */
static Wire__Status judge(const struct attempt *rank, const struct attempt *culprit, char *why) {
    Wire__Status status = rank->row.status;
    if (status.state == WIRE__STATE__SUCCEEDED || (culprit && culprit_is_alike(rank, culprit)))
        return status;
    status.state = WIRE__STATE__CANCELLED;
    status.reason = WIRE__REASON__NONE;
    status.has_cause = false;
    status.cause = 0;
    status.message = culprit ? why : status.message;
    return status;
}

static void conclude(struct core *core, struct gang *gang) {
    struct attempt *culprit = culprit_find(gang);
    bool again = culprit && is_rerun(gang, culprit);
    char *why = NULL;
    if (culprit) {
        bool is_lost = culprit->row.status.reason == WIRE__REASON__LOST;
        why = must_format("it ended because rank %" PRIu32 " %s", culprit->row.task,
                          is_lost ? "was lost" : "failed");
        culprit->row.failures += !is_lost;
        list_leave(&culprit->in_job); /* to be the job's first failure */
        list_insert(&gang->detained, NULL, &culprit->in_job);
    }
    LIST_EACH (rank, &gang->detained, struct attempt, in_job) {
        if (again) {
            rank->row.losses = culprit->row.losses;
            rank->row.failures = culprit->row.failures;
            attempt_discharge(core, rank, judge(rank, culprit, why));
        } else {
            attempt_decide(core, rank, judge(rank, culprit, why));
        }
    }
    free(why);
    gang->fold_at = NEVER;
}

void gang_review(struct core *core, struct gang *gang) {
    if (gang->detained.first && !gang->job->assigned.first && gang->job->fresh_count == 0)
        conclude(core, gang);
    gang_stir(core, gang);
}

void gang_end_rank(struct core *core, struct attempt *rank, Wire__Status status) {
    struct gang *gang = rank->job->gang;
    /* Every rank's attempt counts as having taken place, so that their numbers stay in step. */
    if (!status.started && !status.message)
        status.message = "it had yet to start";
    attempt_detain(core, rank, &status);
    gang->last_end = core->now;
    gang_review(core, gang);
}

/* ---- Meanwhile */

static bool is_clock_paused(const struct attempt *rank) {
    const struct agent *agent = rank->posting->agent;
    return rank->row.status.state != WIRE__STATE__RUNNING || rank->row.status.attached ||
           !agent->session || agent->trouble;
}

static void follow_clocks(struct core *core, struct gang *gang) {
    struct job *job = gang->job;
    if (job->timeout == 0 || gang->size == 1)
        return;
    enum rank_clock clock = CLOCK_RUNNING;
    LIST_EACH (rank, &job->assigned, struct attempt, in_job)
        clock = is_clock_paused(rank) ? CLOCK_STOPPED : clock;
    LIST_EACH (rank, &job->assigned, struct attempt, in_job) {
        if (rank->clock != clock)
            order_about(core, rank->posting->agent,
                        clock == CLOCK_STOPPED ? WIRE__ORDER__KIND__STOP_CLOCK
                                               : WIRE__ORDER__KIND__START_CLOCK,
                        rank->row.assignment);
        rank->clock = clock;
    }
}

static bool has_held_rank(const struct gang *gang) {
    return gang->job->row.counts[WIRE__STATE__HELD] > 0;
}

static int64_t fold_grace(const struct gang *gang) {
    LIST_EACH (rank, &gang->job->assigned, struct attempt, in_job) {
        if (rank->was_held)
            return RELEASE_GRACE;
    }
    return FOLD_GRACE;
}

/* Returns when to look again. */
static int64_t follow_failure(struct core *core, struct gang *gang) {
    const struct attempt *culprit = culprit_find(gang);
    if (!culprit || has_held_rank(gang))
        return NEVER;
    bool has_expired = culprit->row.status.reason == WIRE__REASON__TIMEOUT;
    /* Another launcher ends its own ranks, but would not save their stacks first. */
    if (gang->is_foreign && !has_expired)
        return NEVER;
    gang->fold_at = MIN(gang->fold_at, core->now + (has_expired ? 0 : fold_grace(gang)));
    if (core->now < gang->fold_at)
        return gang->fold_at;
    LIST_EACH (rank, &gang->job->assigned, struct attempt, in_job) {
        if (!rank->is_folding)
            order_about(core, rank->posting->agent,
                        has_expired ? WIRE__ORDER__KIND__EXPIRE : WIRE__ORDER__KIND__FOLD,
                        rank->row.assignment);
        rank->is_folding = true;
    }
    return NEVER;
}

static void tend(struct core *core, struct gang *gang) {
    if (gang->is_uncharged)
        layout_charge(core, gang);
    follow_clocks(core, gang);
    int64_t due = follow_failure(core, gang);
    int64_t seats_due = gang->is_foreign ? seat_await(core, gang) : NEVER;
    gang->due = MIN(due, seats_due);
    gang->tended_at = core->roster;
}

void gang_tend_all(struct core *core) {
    LIST_EACH (gang, &core->gangs, struct gang, in_core) {
        if (gang->due <= core->now || gang->tended_at != core->roster)
            tend(core, gang);
        core->effects.wake = MIN(core->effects.wake, gang->due);
        muster_review_claims(gang);
        if (gang->due == NEVER && !gang->job->assigned.first && !gang->job->claims.first)
            list_leave(&gang->in_core);
    }
}

bool core_find_rank(const struct core *core, uint64_t session, uint64_t assignment, uint32_t rank,
                    uint64_t *holder) {
    const struct attempt_row *own = core_assignment(core, session, assignment);
    const struct attempt *other = own ? attempt_find(core, assignment - own->task + rank) : NULL;
    if (!other || !other->job->gang || other->row.job != own->job || other->row.task != rank)
        return false;
    *holder = other->posting->agent->session;
    return true;
}
