/* What is learnt of a task's processes while they are in custody, and how the agent hears of it. */
#include <stdlib.h>
#include <sys/wait.h>

#include "agent/keeper/custody/custody.h"
#include "agent/keeper/custody/survey.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

/* How long a survey may take. Once the tree is frozen, the lease asks no more of the keeper. */
static int64_t make_time(struct custody *custody, int64_t lease) {
    if (clock_now() < lease)
        return lease;
    custody_freeze(custody);
    return NEVER;
}

static Wire__Diagnosis *examine(struct custody *custody, const struct crash *crash, int64_t lease,
                                struct fault *origin) {
    int64_t deadline = make_time(custody, lease);
    Wire__Diagnosis *diagnosis = survey_crash(&custody->watch, crash, deadline, origin);
    if (clock_now() < deadline)
        return diagnosis;
    codec_free(diagnosis);
    return survey_crash(&custody->watch, crash, make_time(custody, lease), origin);
}

static void at_crash(struct custody *custody, const struct crash *crash, int64_t lease) {
    struct inquest *inquest = &custody->inquest;
    if (!inquest_admits(inquest, &custody->watch, crash, custody->is_ending || !custody->pid))
        return;
    bool was_debugged = crash->pid == custody->debugged;
    struct crash seen = *crash;
    if (was_debugged && seen.present.signal.si_signo == custody->shown.si_signo)
        seen.present.signal = custody->shown;
    Wire__Diagnosis *diagnosis = examine(custody, &seen, lease, &inquest->origin);
    inquest_open(inquest, &custody->watch, crash, diagnosis, !was_debugged && !custody->stop.pid);
    if (inquest->stage)
        custody->stop_reasons |= STOP_CRASHED;
}

bool custody_at_event(struct custody *custody, pid_t pid, int wait_status,
                      const struct rusage *usage, int64_t lease) {
    struct crash crash;
    if (inquest_reap(&custody->inquest, &custody->watch, pid, wait_status, usage))
        return false;
    if (watch_at_event(&custody->watch, pid, wait_status, &crash))
        at_crash(custody, &crash, lease);
    return !WIFSTOPPED(wait_status);
}

void custody_detain(struct custody *custody, pid_t pid, Wire__Diagnosis *diagnosis) {
    inquest_detain(&custody->inquest, &custody->watch, pid, diagnosis);
    if (custody->inquest.stage && !custody->stop.pid)
        custody->stop_reasons |= STOP_CRASHED;
}

void custody_sample(struct custody *custody, Wire__Diagnosis__Kind kind, int64_t lease) {
    Wire__Diagnosis *diagnosis =
        survey_tree(&custody->watch, kind, make_time(custody, lease), custody->inquest.dumper.pid);
    if (kind != WIRE__DIAGNOSIS__KIND__SAMPLE) {
        inquest_record(&custody->inquest, diagnosis);
        return;
    }
    codec_free(custody->sample);
    custody->sample = diagnosis;
}

static void explain_absence(struct custody *custody) {
    int wait_status = custody->wait_status;
    enum objection why = watch_explain_absence(&custody->watch, wait_status);
    if (!why)
        return;
    Wire__Diagnosis *diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__UNWATCHED);
    DIAGNOSIS_SET(diagnosis, signal, (uint32_t)watch_signal_of(wait_status));
    DIAGNOSIS_SET_TEXT(diagnosis, detail, "%s", objection_explain(why));
    DIAGNOSIS_SET(diagnosis, unwatchable, !objection_is_curable(why));
    inquest_record(&custody->inquest, diagnosis);
}

/* As when it was the start of a pipeline. */
static void warn_of_hidden_crash(const Wire__Diagnosis *diagnosis, struct capture *capture) {
    const Wire__Stack *stack = cause_stack(diagnosis);
    if (!stack)
        return;
    char *warning = must_format("%.*s (pid %u) crashed, but the task succeeded",
                                BYTES_TEXT(stack->program), stack->pid);
    capture_warn(capture, warning);
    free(warning);
}

bool custody_drain(struct custody *custody, struct capture *capture,
                   const struct outcome *outcome) {
    struct last_words *last_words = &custody->watch.last_words;
    bool has_failed = outcome->status.exit_code != 0 || outcome->verdict;
    last_words_decide(last_words, capture, has_failed);
    if (!capture_drain(capture))
        return false;
    last_words_deliver(last_words, capture);
    if (!outcome->status.pid)
        return true;
    if (custody->inquest.warning[0])
        capture_warn(capture, custody->inquest.warning);
    if (custody->inquest.diagnosis && !has_failed)
        warn_of_hidden_crash(custody->inquest.diagnosis, capture);
    if (!custody->inquest.diagnosis && outcome->verdict == VERDICT_NONE)
        explain_absence(custody);
    return true;
}

/* ---- News */

bool custody_has_news(const struct custody *custody) {
    return custody->has_new_stop || custody->refusal.code || custody->sample ||
           custody->inquest.stage == INQUEST_ASKING || custody->inquest.has_dump;
}

/* A crash from which the task recovered, or after which something else ended it, explains nothing.
 */
static bool explains(const Wire__Diagnosis *diagnosis, const Wire__Status *status) {
    if (diagnosis->kind == WIRE__DIAGNOSIS__KIND__TIMEOUT)
        return status->reason == WIRE__REASON__TIMEOUT;
    /* The job asked to hear of these. */
    if (diagnosis->kind == WIRE__DIAGNOSIS__KIND__HEAP_ERROR ||
        diagnosis->kind == WIRE__DIAGNOSIS__KIND__LEAKS)
        return status->state == WIRE__STATE__HELD || state_has_ended(status->state);
    return status->state == WIRE__STATE__HELD || status->reason == WIRE__REASON__SIGNAL ||
           status->reason == WIRE__REASON__EXIT;
}

bool custody_add_news(struct custody *custody, Wire__Status *status, Keeper__News *news) {
    struct inquest *inquest = &custody->inquest;
    bool has_news = custody_has_news(custody);
    if (custody->stop.pid && (custody->has_new_stop || news->status)) {
        news->status = status;
        news->stop = &custody->stop;
    }
    if (custody->refusal.code)
        news->refusal = custody->refusal.message;
    if (inquest->stage == INQUEST_ASKING)
        news->crash = inquest->diagnosis;
    if (inquest->has_dump)
        news->dump = inquest->dump;
    bool is_due = inquest->diagnosis && !inquest->is_told && explains(inquest->diagnosis, status);
    news->diagnosis = is_due ? inquest->diagnosis : custody->sample;
    return has_news || is_due;
}

void custody_forget_news(struct custody *custody, const Keeper__News *news) {
    struct inquest *inquest = &custody->inquest;
    bool has_ended = news->status && state_has_ended(news->status->state);
    custody->has_new_stop = inquest->has_dump = false;
    custody->refusal.code = ERROR_NONE;
    if (news->crash)
        inquest->stage = INQUEST_ASKED;
    inquest->is_told |= news->diagnosis == inquest->diagnosis;
    /* A host's tree goes on to serve another attempt. */
    if (has_ended) {
        inquest_clear(inquest);
        last_words_clear(&custody->watch.last_words);
    }
    if (has_ended || news->diagnosis == custody->sample) {
        codec_free(custody->sample);
        custody->sample = NULL;
    }
}
