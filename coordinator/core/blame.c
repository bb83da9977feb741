/* Whether a task that could not start has itself to blame, or its agent.
 *
 * An agent that lacks a program or a library fails tasks faster than the others can run them, and
 * would eat the whole job. So while a job has never started on an agent, its failures there are
 * only doubted: they do not count yet, and after a few the agent is given no more. If the job then
 * succeeds elsewhere, the agent is barred and those tasks are queued again, at no cost to them. If
 * it starts on that agent after all, or no other agent can tell, they have failed. */
#include <stdlib.h>

#include "common/exit_status.h"
#include "common/memory.h"
#include "coordinator/core/internal.h"

/* How long doubted tasks wait for a busy agent to try their job. */
#define PATIENCE (30 * SECOND)

enum {
    DOUBTS_TO_PAUSE = 3,
    AGENTS_IN_NOTE = 5,
};

/* A shell or the dynamic loader says it with an exit status. */
static bool failed_to_start(const Wire__Status *status) {
    if (status->reason == WIRE__REASON__START)
        return true;
    return status->reason == WIRE__REASON__EXIT &&
           (status->exit_code == STATUS_CANNOT_RUN || status->exit_code == STATUS_NOT_FOUND) &&
           (uint64_t)status->ended - (uint64_t)status->started < SECOND;
}

bool blame_shuns(const struct posting *posting) {
    return posting &&
           (posting->verdict == VERDICT_BARRED || posting->doubts.count >= DOUBTS_TO_PAUSE);
}

static void rewrite_note(struct core *core, struct job *job) {
    struct buffer names = {0};
    const char *evidence = NULL;
    size_t barred = 0;
    LIST_EACH (posting, &job->accused, struct posting, in_accused) {
        if (posting->verdict != VERDICT_BARRED || barred++ >= AGENTS_IN_NOTE)
            continue;
        MUST(buffer_format(&names, "%s%s", evidence ? ", " : "", posting->agent->row.name));
        evidence = evidence ? evidence : posting->evidence;
    }
    if (barred > AGENTS_IN_NOTE)
        MUST(buffer_format(&names, " and %zu more", barred - AGENTS_IN_NOTE));
    free(job->row.note);
    job->row.note = NULL;
    if (barred > 0)
        job->row.note = must_format(
            "%s %s no longer %s this job, whose tasks succeed elsewhere but cannot start there: %s",
            barred == 1 ? "agent" : "agents", (const char *)names.data,
            barred == 1 ? "gets" : "get", evidence);
    buffer_free(&names);
    job_touch(core, job);
}

static void rule(struct core *core, struct posting *posting, enum verdict verdict) {
    struct job *job = posting->job;
    job->proven += verdict == VERDICT_PROVEN;
    posting->verdict = verdict;
    LIST_EACH (attempt, &posting->doubts, struct attempt, in_job) {
        attempt->accuser = posting->key;
        if (verdict == VERDICT_BARRED)
            attempt_requeue(core, attempt);
        else
            attempt_fail(core, attempt);
    }
    bool accused = verdict == VERDICT_EXCUSED || verdict == VERDICT_BARRED;
    list_join(accused ? &job->accused : NULL, &posting->in_accused);
    job_reconsider(core, job);
    /* The note is stored and verdicts are not, so after a restart it may be out of date. */
    if (job->row.note || verdict == VERDICT_BARRED)
        rewrite_note(core, job);
}

void blame_doubt(struct core *core, struct attempt *attempt, struct posting *posting) {
    const Wire__Status *status = &attempt->row.status;
    if (posting->doubts.count == 0)
        posting->doubted_since = core->now;
    if (!posting->evidence)
        posting->evidence = status->message ? must_copy(status->message)
                                            : must_format("exit code %d", status->exit_code);
    attempt->row.stage = STAGE_DOUBTED;
    attempt->posting = posting;
    posting->served = true;
    list_append(&posting->doubts, &attempt->in_job);
    list_join(&posting->job->accused, &posting->in_accused);
    list_join(&core->on_trial, &posting->job->in_trial);
}

/* A task that cannot start on a good agent either was no evidence against the first. */
static void withdraw_accusation(struct core *core, const struct attempt *attempt) {
    struct posting *accused =
        INDEX_FIND(&core->postings_by_key, attempt->accuser, struct posting, key);
    if (accused && accused->verdict == VERDICT_BARRED)
        rule(core, accused, VERDICT_NONE);
}

/* Learns from an attempt that has ended there. True if it is left in doubt, not to be decided. */
bool blame_takes(struct core *core, struct attempt *attempt, struct posting *posting) {
    const Wire__Status *status = &attempt->row.status;
    if (status->state == WIRE__STATE__CANCELLED)
        return false;
    if (!failed_to_start(status)) {
        bool succeeded = status->state == WIRE__STATE__SUCCEEDED;
        enum verdict earned = succeeded ? VERDICT_PROVEN : VERDICT_CLEARED;
        if (posting->verdict < earned)
            rule(core, posting, earned);
        return false;
    }
    if (posting->verdict >= VERDICT_CLEARED) {
        withdraw_accusation(core, attempt);
        return false;
    }
    bool excused = posting->verdict == VERDICT_EXCUSED && posting->job->proven == 0;
    if (excused || attempt->row.cancelling || posting->job->pinned)
        return false;
    blame_doubt(core, attempt, posting);
    return true;
}

static bool has_untried_agent(const struct core *core, const struct job *job) {
    const struct lane *lane = LIST_FRONT(&job->open_lanes, struct lane, in_open);
    LIST_EACH (agent, &core->agents, struct agent, in_agents) {
        const struct posting *posting = posting_find(core, job, agent);
        if (agent->in_presence.list && !agent->trouble && schedule_is_meant_for(job, agent) &&
            room_could_hold(agent, lane) &&
            !(posting && posting->in_accused.list && agent->session))
            return true;
    }
    return false;
}

/* Until when a success elsewhere is worth waiting for. */
static int64_t hope_for_evidence(const struct core *core, const struct job *job) {
    size_t elsewhere = job->assigned.count;
    int64_t since = NEVER;
    LIST_EACH (posting, &job->accused, struct posting, in_accused) {
        elsewhere -= posting->assigned;
        if (posting->doubts.first)
            since = MIN(since, posting->doubted_since);
    }
    if (since == NEVER)
        return 0;
    if (elsewhere > 0)
        return NEVER;
    return job->in_runnable.list && has_untried_agent(core, job) ? since + PATIENCE : 0;
}

void blame_judge(struct core *core) {
    LIST_EACH (job, &core->on_trial, struct job, in_trial) {
        int64_t hope = job->proven ? 0 : hope_for_evidence(core, job);
        if (hope > core->now) {
            core->effects.wake = MIN(core->effects.wake, hope);
            continue;
        }
        list_leave(&job->in_trial);
        LIST_EACH (posting, &job->accused, struct posting, in_accused) {
            if (posting->doubts.first)
                rule(core, posting, job->proven ? VERDICT_BARRED : VERDICT_EXCUSED);
        }
    }
}
