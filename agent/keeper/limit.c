#include "agent/keeper/limit.h"

#include "common/macros.h"
#include "common/quantity.h"

/* A leftover that holds stdout or stderr is probably part of the work, as in `gen > >(xz > f)`. */
#define HOLDERS_GRACE (10 * SECOND)
#define LEFTOVERS_GRACE (1 * SECOND)

/* A rank outlives its time limit by this, so that the others are sampled before they miss it. */
#define COMPANY_GRACE (500 * MILLISECOND)

void limit_output(struct attempt *attempt) {
    struct outcome *outcome = &attempt->progress.outcome;
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++) {
        const struct output *output = &attempt->capture.outputs[channel];
        if (!output->overflowed || outcome->verdict != VERDICT_NONE)
            continue;
        struct error cause;
        fail(&cause, ERROR_LIMIT, "its %s passed the limit of %s%s", state_channel_name(channel),
             quantity_size(output->limit).text,
             channel == WIRE__CHANNEL__LOG ? "" : " (use --max-output)");
        outcome_condemn(outcome, VERDICT_OUTPUT_LIMIT, &cause);
        attempt_end_tree(attempt);
    }
}

/* There is no grace, since the tree would go on growing. Whoever has a debugger on it decides. */
void limit_memory(struct attempt *attempt, int64_t now) {
    struct progress *progress = &attempt->progress;
    if (progress->phase != PHASE_KILLING && custody_is_free(&attempt->custody) &&
        !allowance_look(&progress->allowance, now, &progress->outcome))
        attempt_kill_tree(attempt);
}

/* Takes its stacks. A `reason` of NULL is its own limit. */
static void time_out(struct attempt *attempt, const char *reason) {
    struct progress *progress = &attempt->progress;
    if (progress->phase == PHASE_RUNNING)
        custody_sample(&attempt->custody, WIRE__DIAGNOSIS__KIND__TIMEOUT, progress->lease);
    struct error cause;
    if (reason)
        fail(&cause, ERROR_TIMEOUT, "%s", reason);
    else
        fail(&cause, ERROR_TIMEOUT, "it passed the time limit of %s (use --timeout)",
             quantity_duration(progress->timeout).text);
    outcome_condemn(&progress->outcome, VERDICT_TIMEOUT, &cause);
    progress->hourglass.left = COMPANY_GRACE;
}

void limit_time(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    if (progress->hourglass.left > 0)
        return;
    bool is_news = progress->outcome.verdict < VERDICT_TIMEOUT;
    if (is_news)
        time_out(attempt, NULL);
    if (!is_news || !progress->accompanied)
        attempt_end_tree(attempt);
}

void limit_expire(struct attempt *attempt, const char *reason) {
    struct progress *progress = &attempt->progress;
    if (progress->phase > PHASE_RUNNING)
        return;
    if (progress->outcome.verdict == VERDICT_NONE)
        time_out(attempt, reason);
    if (!progress->accompanied || !progress->hourglass.is_running)
        attempt_end_tree(attempt);
}

void limit_fold(struct attempt *attempt, bool has_timed_out) {
    struct progress *progress = &attempt->progress;
    bool is_well = progress->phase <= PHASE_RUNNING && progress->outcome.verdict == VERDICT_NONE;
    if (is_well && has_timed_out && progress->phase == PHASE_RUNNING && progress->timeout)
        time_out(attempt, NULL);
    else if (is_well)
        outcome_condemn(&progress->outcome, VERDICT_CANCELLED, NULL);
    attempt_end_tree(attempt);
}

void limit_leftovers(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    int64_t grace = capture_is_held(&attempt->capture) ? HOLDERS_GRACE : LEFTOVERS_GRACE;
    progress->hourglass.left = MIN(progress->hourglass.left, grace);
    if (progress->hourglass.left > 0)
        return;
    leftovers_find(&progress->leftovers);
    progress->outcome.status.leftovers = progress->leftovers.count;
    attempt_end_tree(attempt);
}

void limit_warn(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    if (progress->leftovers.count)
        capture_warn(&attempt->capture, progress->leftovers.warning);
    if (progress->survivors.count)
        capture_warn(&attempt->capture, progress->survivors.warning);
    const char *spike = allowance_conclude(&progress->allowance, &progress->outcome);
    if (spike)
        capture_warn(&attempt->capture, spike);
}
