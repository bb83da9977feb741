#include "agent/keeper/command.h"

#include <assert.h>
#include <signal.h>

#include "agent/keeper/limit.h"
#include "agent/keeper/rank.h"
#include "proto/model/codec.h"

static void pass_signal(struct attempt *attempt, int signal) {
    if (signal == SIGKILL && attempt_has_tree(attempt))
        attempt_kill_tree(attempt);
    else if (attempt->progress.phase == PHASE_RUNNING)
        killpg((pid_t)attempt->progress.outcome.status.pid, signal);
}

static void set_halted(struct attempt *attempt, bool halted) {
    if (attempt->start)
        attempt->start->start->halted = halted;
    else if (halted)
        custody_halt(&attempt->custody);
    else
        custody_release(&attempt->custody);
}

static void reclaim(struct attempt *attempt, const Keeper__Reclaim *parting) {
    if (attempt->progress.phase == PHASE_TERMINATING && attempt->custody.borrower)
        attempt_kill_tree(attempt);
    custody_reclaim(&attempt->custody, parting->release);
    if (parting->signal)
        custody_doom(&attempt->custody, parting);
}

static void obey(struct attempt *attempt, const Keeper__Command *command) {
    struct progress *progress = &attempt->progress;
    struct custody *custody = &attempt->custody;
    switch (command->body_case) {
    case KEEPER__COMMAND__BODY_DRAINED:
        assert((int)command->drained->channel < OUTPUT_CHANNELS);
        output_drain(&attempt->capture.outputs[command->drained->channel],
                     command->drained->offset);
        break;
    case KEEPER__COMMAND__BODY_CLOCK_STOPPED:
        progress->clock_stopped = command->clock_stopped;
        break;
    case KEEPER__COMMAND__BODY_SIGNAL:
        pass_signal(attempt, (int)command->signal);
        break;

    case KEEPER__COMMAND__BODY_CANCEL:
        outcome_condemn(&progress->outcome, VERDICT_CANCELLED, NULL);
        attempt_end_tree(attempt);
        break;
    case KEEPER__COMMAND__BODY_KILL:
        attempt_abandon(attempt, NULL);
        break;
    case KEEPER__COMMAND__BODY_FOLD:
        limit_fold(attempt, command->fold);
        break;
    case KEEPER__COMMAND__BODY_EXPIRE:
        limit_expire(attempt, command->expire);
        break;
    case KEEPER__COMMAND__BODY_ABORT:
        progress->has_aborted = true;
        rank_arrest(custody, command->abort, progress->lease);
        break;

    case KEEPER__COMMAND__BODY_HALT:
        set_halted(attempt, true);
        break;
    case KEEPER__COMMAND__BODY_RELEASE:
        set_halted(attempt, false);
        break;
    case KEEPER__COMMAND__BODY_LEND:
        custody_lend(custody, (pid_t)command->lend, false);
        break;
    case KEEPER__COMMAND__BODY_SHARE:
        custody_lend(custody, (pid_t)command->share, true);
        break;
    case KEEPER__COMMAND__BODY_RECLAIM:
        reclaim(attempt, command->reclaim);
        break;
    case KEEPER__COMMAND__BODY_SAMPLE:
        custody_sample(custody, WIRE__DIAGNOSIS__KIND__SAMPLE, progress->lease);
        memcheck_annotate(&attempt->memcheck, custody->sample);
        break;
    case KEEPER__COMMAND__BODY_RULING:
        inquest_rule(&custody->inquest, command->ruling);
        break;
    default:
        break;
    }
}

void command_obey(struct attempt *attempt, Keeper__Command *command) {
    struct progress *progress = &attempt->progress;
    if (command->body_case == KEEPER__COMMAND__BODY_START) {
        attempt_begin(attempt, command);
        return;
    }
    if (progress->phase != PHASE_IDLE && command->assignment == progress->assignment) {
        if (command->body_case == KEEPER__COMMAND__BODY_LEASE)
            progress->lease = command->lease;
        attempt_rouse(attempt);
        obey(attempt, command);
    }
    codec_free(command);
}
