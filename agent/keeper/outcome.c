#include "agent/keeper/outcome.h"

#include <sys/time.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/exit_status.h"
#include "common/macros.h"

void outcome_condemn(struct outcome *outcome, enum verdict verdict, const struct error *cause) {
    if (verdict <= outcome->verdict)
        return;
    outcome->verdict = verdict;
    outcome->cause = cause ? *cause : (struct error){0};
}

void outcome_not_started(struct outcome *outcome, const struct error *cause) {
    outcome->status.exit_code =
        cause->code == ERROR_NOT_FOUND ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    outcome_condemn(outcome, VERDICT_NOT_STARTED, cause);
}

void outcome_note_exit(struct outcome *outcome, int wait_status) {
    if (WIFEXITED(wait_status))
        outcome->status.exit_code = WEXITSTATUS(wait_status);
    else
        outcome->status.signal = (uint32_t)WTERMSIG(wait_status);
}

void outcome_note_usage(struct outcome *outcome, const struct rusage *usage) {
    uint64_t peak = (uint64_t)usage->ru_maxrss * KIB;
    outcome->status.peak_memory = MAX(outcome->status.peak_memory, peak);
}

static int64_t microseconds(struct timeval time) {
    return time.tv_sec * SECOND + time.tv_usec;
}

/* The times of the keeper's children that have been accounted for, or were no task's. */
static struct rusage before;

void outcome_discount(const struct rusage *usage) {
    timeradd(&before.ru_utime, &usage->ru_utime, &before.ru_utime);
    timeradd(&before.ru_stime, &usage->ru_stime, &before.ru_stime);
}

/* Adding up the times that wait reports would count a watched process again for each thread. */
void outcome_note_end(struct outcome *outcome) {
    struct rusage now;
    getrusage(RUSAGE_CHILDREN, &now);
    outcome->status.user_time = MAX(microseconds(now.ru_utime) - microseconds(before.ru_utime), 0);
    outcome->status.system_time =
        MAX(microseconds(now.ru_stime) - microseconds(before.ru_stime), 0);
    outcome->status.ended = clock_wall();
    before = now;
}

void outcome_pronounce(struct outcome *outcome) {
    static const Wire__Reason reasons[] = {
        [VERDICT_NOT_STARTED] = WIRE__REASON__START,
        [VERDICT_OUTPUT_LIMIT] = WIRE__REASON__OUTPUT_LIMIT,
        [VERDICT_MEMORY_LIMIT] = WIRE__REASON__MEMORY_LIMIT,
        [VERDICT_TIMEOUT] = WIRE__REASON__TIMEOUT,
        [VERDICT_CANCELLED] = WIRE__REASON__NONE,
        [VERDICT_LOST] = WIRE__REASON__LOST,
    };
    Wire__Status *status = &outcome->status;
    if (outcome->verdict != VERDICT_NONE)
        status->reason = reasons[outcome->verdict];
    else if (status->exit_code != 0)
        status->reason = status->signal ? WIRE__REASON__SIGNAL : WIRE__REASON__EXIT;

    if (outcome->verdict == VERDICT_CANCELLED)
        status->state = WIRE__STATE__CANCELLED;
    else
        status->state = status->reason ? WIRE__STATE__FAILED : WIRE__STATE__SUCCEEDED;
    if (outcome->cause.code != ERROR_NONE)
        status->message = outcome->cause.message;
    if (!status->ended)
        status->ended = clock_wall();
}
