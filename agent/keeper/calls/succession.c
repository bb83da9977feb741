#include "agent/keeper/calls/succession.h"

#include "common/macros.h"
#include "proto/model/limits.h"

void succession_begin(struct attempt *attempt, Keeper__Command *command) {
    Wire__Status last = attempt->progress.outcome.status;
    attempt_forget(attempt);
    attempt_begin(attempt, command);
    attempt_adopt(attempt, &last);
}

void succession_pass(struct attempt *attempt, uint64_t assignment, int64_t started) {
    struct progress *progress = &attempt->progress;
    int64_t age = MIN(MAX(clock_wall() - started, 0), ATTEMPT_FIRST_TICK);
    progress->assignment = assignment;
    progress->outcome.status.started = started;
    progress->hourglass.left = progress->timeout ? progress->timeout - age : NEVER;
    progress->hourglass.read_at = clock_now();
    progress->last_tick = progress->hourglass.read_at - age;
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        attempt->capture.outputs[channel].assignment = assignment;
}

void succession_rest(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    Wire__Status last = progress->outcome.status;
    *progress = (struct progress){
        .phase = PHASE_RUNNING, .outcome = OUTCOME_INIT, .lease = NEVER, .hourglass.left = NEVER};
    progress->outcome.status.pid = last.pid;
    progress->outcome.status.program = last.program;
    capture_turn_over(&attempt->capture);
    capture_begin(&attempt->capture, 0, LIMIT_INLINE_OUTPUT); /* for what tear_down prints */
}
