#include "agent/keeper/attempt.h"

#include <assert.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "agent/keeper/limit.h"
#include "agent/keeper/tree.h"
#include "common/clock.h"
#include "common/macros.h"
#include "proto/model/codec.h"

#define TICK (40 * MILLISECOND)
#define STOPPED_TICK (500 * MILLISECOND)
#define SIGTERM_GRACE (2 * SECOND)

enum {
    WAITS_PER_TURN = 256
};

void attempt_init(struct attempt *attempt, const char *folder) {
    *attempt = (struct attempt){0};
    capture_init(&attempt->capture, folder);
}

void attempt_free(struct attempt *attempt) {
    capture_free(&attempt->capture);
}

/* ---- Beginning */

void attempt_begin(struct attempt *attempt, Keeper__Command *command) {
    const Keeper__Start *start = command->start;
    assert(attempt->progress.phase == PHASE_IDLE);
    attempt->start = command;
    attempt->progress = (struct progress){
        .assignment = command->assignment,
        .phase = PHASE_DEFERRED,
        .outcome = OUTCOME_INIT,
        .lease = start->lease,
        .tick_interval = ATTEMPT_FIRST_TICK,
        .timeout = start->timeout,
        .hourglass.left = start->timeout ?: NEVER,
        .allowance.limit = start->memory,
        .accompanied = start->accompanied,
        .clock_stopped = start->clock_stopped,
    };
    capture_begin(&attempt->capture, command->assignment, start->max_output);
}

static void leave_start(struct attempt *attempt, enum phase next) {
    codec_free(attempt->start);
    attempt->start = NULL;
    attempt->progress.phase = next;
    attempt->progress.last_tick = clock_now();
}

static void run(struct attempt *attempt, uint32_t pid, uint64_t program, int64_t started) {
    Wire__Status *status = &attempt->progress.outcome.status;
    status->pid = pid;
    status->has_program = true;
    status->program = program;
    status->started = started;
    sampler_begin(&attempt->sampler, attempt->start->start, &attempt->capture);
    leave_start(attempt, PHASE_RUNNING);
}

static void launch(struct attempt *attempt) {
    const Keeper__Start *start = attempt->start->start;
    int64_t started = clock_wall();
    struct launch launched;
    struct error error;
    if (!memcheck_begin(&attempt->memcheck, start, &error) ||
        !launch_task(start, &attempt->capture, &launched, &error)) {
        outcome_not_started(&attempt->progress.outcome, &error);
        leave_start(attempt, PHASE_DRAINING);
        return;
    }
    memcheck_at_exec(&attempt->memcheck, launched.pid);
    custody_take(&attempt->custody, &launched, start, &attempt->capture);
    run(attempt, (uint32_t)launched.pid, launched.program, started);
}

void attempt_adopt(struct attempt *attempt, const Wire__Status *identity) {
    run(attempt, identity->pid, identity->program, clock_wall());
}

/* ---- Ending the tree */

void attempt_kill_tree(struct attempt *attempt) {
    attempt->progress.phase = PHASE_KILLING;
    attempt->progress.tick_interval = MIN(attempt->progress.tick_interval, TICK);
    custody_expect_death(&attempt->custody);
    tree_signal((pid_t)attempt->progress.outcome.status.pid, SIGKILL);
}

void attempt_end_tree(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    if (progress->phase == PHASE_DEFERRED)
        leave_start(attempt, PHASE_DRAINING);
    if (progress->phase >= PHASE_TERMINATING)
        return;
    progress->kill_time = clock_now() + SIGTERM_GRACE;
    custody_expect_death(&attempt->custody);
    /* Its output can be rescued only once the debugger, which is being sent away, has let go. */
    if (attempt->custody.borrower && !(attempt->custody.stop_reasons & STOP_FROZEN)) {
        progress->phase = PHASE_TERMINATING;
        return;
    }
    /* It would have to run to take SIGTERM, and must not. */
    if (attempt->custody.stop_reasons) {
        attempt_kill_tree(attempt);
        return;
    }
    progress->phase = PHASE_TERMINATING;
    tree_signal((pid_t)progress->outcome.status.pid, SIGTERM);
    tree_signal((pid_t)progress->outcome.status.pid, SIGCONT);
}

void attempt_abandon(struct attempt *attempt, const struct error *cause) {
    struct progress *progress = &attempt->progress;
    if (progress->phase == PHASE_IDLE)
        return;
    if (attempt_has_tree(attempt)) {
        attempt_kill_tree(attempt);
        custody_kill_borrower(&attempt->custody);
    }
    outcome_condemn(&progress->outcome, VERDICT_LOST, cause);
    attempt_end_tree(attempt);
}

/* ---- Events */

static void keep_lease(struct attempt *attempt, int64_t now, bool tick) {
    struct custody *custody = &attempt->custody;
    bool frozen = custody->stop_reasons & STOP_FROZEN;
    if (attempt->progress.phase == PHASE_KILLING)
        return;
    if (now < attempt->progress.lease) {
        if (frozen)
            custody_thaw(custody);
    } else if (!frozen || tick) {
        bool unsettled = custody_freeze(custody) || !frozen;
        attempt->progress.tick_interval = unsettled ? ATTEMPT_FIRST_TICK : STOPPED_TICK;
    }
}

/* The lease may have passed since the last turn. */
void attempt_rouse(struct attempt *attempt) {
    attempt->progress.tick_interval = MIN(attempt->progress.tick_interval, TICK);
    if (attempt_has_tree(attempt))
        keep_lease(attempt, clock_now(), false);
}

static void note_exit(struct attempt *attempt, int wait_status) {
    struct progress *progress = &attempt->progress;
    outcome_note_exit(&progress->outcome, custody_lose(&attempt->custody, wait_status));
    if (progress->phase == PHASE_RUNNING) {
        progress->phase = PHASE_LINGERING;
        progress->hourglass.left = NEVER;
    }
}

void attempt_reap(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    if (!attempt_has_tree(attempt))
        return;
    for (int count = 0; count < WAITS_PER_TURN; count++) {
        int wait_status;
        struct rusage usage;
        pid_t pid = wait4(-1, &wait_status, WNOHANG | __WALL, &usage);
        /* Every orphan falls to a subreaper, so without children it has no descendants. */
        if (pid < 0) {
            outcome_note_end(&progress->outcome);
            progress->phase = PHASE_DRAINING;
        }
        if (pid <= 0)
            return;
        if (wait_status >> 16 == PTRACE_EVENT_EXEC)
            memcheck_at_exec(&attempt->memcheck, pid);
        sampler_at_event(&attempt->sampler, pid, wait_status);
        if (!custody_at_event(&attempt->custody, pid, wait_status, &usage, progress->lease))
            continue;
        outcome_note_usage(&progress->outcome, &usage);
        if (pid == attempt->custody.pid)
            note_exit(attempt, wait_status);
        if (!allowance_note_usage(&progress->allowance, &usage, &progress->outcome))
            attempt_kill_tree(attempt);
    }
    /* A task that never runs out of events must not keep the keeper from its lease. */
    raise(SIGCHLD);
}

/* ---- Steps */

/* What cannot be killed may never end. Only children count, since such a process may keep making
 * others. Any that has ended is reaped first, for its status. */
static void give_up_on_survivors(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    if (tree_has_child_in_reach())
        return;
    attempt_reap(attempt);
    leftovers_find_survivors(&progress->survivors);
    if (progress->survivors.count == 0)
        return;
    outcome_note_end(&progress->outcome);
    progress->phase = PHASE_DRAINING;
}

/* Processes that SIGKILL has missed, by forking meanwhile, get it on the next tick. */
static void press_on_ending(struct attempt *attempt, int64_t now) {
    bool is_late = now >= attempt->progress.kill_time;
    if (is_late || attempt->progress.phase == PHASE_KILLING)
        attempt_kill_tree(attempt);
    if (!is_late)
        return;
    custody_kill_borrower(&attempt->custody);
    give_up_on_survivors(attempt);
}

static void supervise(struct attempt *attempt, int64_t now, bool tick) {
    struct progress *progress = &attempt->progress;
    struct custody *custody = &attempt->custody;
    if (tick || attempt->capture.log_is_behind)
        capture_read_log(&attempt->capture);
    keep_lease(attempt, now, tick);
    if (tick)
        memcheck_look(&attempt->memcheck, custody);
    custody_tend(custody, now, tick);
    sampler_tend(&attempt->sampler, custody, now, progress->lease);

    limit_output(attempt);
    if (tick)
        limit_memory(attempt, now);
    if (progress->has_aborted && progress->phase < PHASE_TERMINATING && !custody->inquest.stage &&
        !custody->borrower)
        attempt_kill_tree(attempt);
    if (progress->phase == PHASE_RUNNING)
        limit_time(attempt);
    else if (progress->phase == PHASE_LINGERING)
        limit_leftovers(attempt);
    else if (tick)
        press_on_ending(attempt, now);
    progress->outcome.status.state = custody_state(custody);
}

static void conclude(struct attempt *attempt) {
    struct progress *progress = &attempt->progress;
    struct capture *capture = &attempt->capture;
    sampler_clear(&attempt->sampler);
    if (progress->phase == PHASE_DRAINING &&
        custody_drain(&attempt->custody, capture, &progress->outcome)) {
        capture_mention_cuts(capture);
        limit_warn(attempt);
        memcheck_conclude(&attempt->memcheck, &attempt->custody.inquest,
                          progress->outcome.status.exit_code != 0);
        progress->phase = PHASE_CLOSING;
    }
    bool stored = progress->phase == PHASE_CLOSING && capture_is_stored(capture);
    if (!stored && progress->outcome.verdict != VERDICT_LOST)
        return;
    limit_output(attempt);
    outcome_pronounce(&progress->outcome);
    progress->phase = PHASE_ENDED;
    capture_end(capture);
    custody_clear(&attempt->custody);
    memcheck_clear(&attempt->memcheck);
}

static bool is_kept_waiting(const struct attempt *attempt) {
    return !custody_is_free(&attempt->custody) || capture_is_blocked(&attempt->capture) ||
           (attempt->progress.clock_stopped && attempt->progress.phase == PHASE_RUNNING);
}

bool attempt_advance(struct attempt *attempt, int64_t now) {
    struct progress *progress = &attempt->progress;
    const struct custody *custody = &attempt->custody;
    if (progress->phase == PHASE_DEFERRED && now < progress->lease) {
        launch(attempt);
        now = progress->last_tick;
    }
    if (progress->phase < PHASE_RUNNING || progress->phase == PHASE_ENDED)
        return false;

    hourglass_read(&progress->hourglass, now, progress->lease);
    bool tick = now >= progress->last_tick + progress->tick_interval;
    if (tick) {
        bool rests =
            progress->phase == PHASE_RUNNING && custody->stop_reasons && !custody->borrower;
        progress->last_tick = now;
        progress->tick_interval = rests ? STOPPED_TICK : TICK;
        capture_retry(&attempt->capture);
    }
    if (attempt_has_tree(attempt))
        supervise(attempt, now, tick);
    else
        conclude(attempt);
    progress->hourglass.is_running = !is_kept_waiting(attempt);
    return tick;
}

int64_t attempt_deadline(const struct attempt *attempt) {
    const struct progress *progress = &attempt->progress;
    if (progress->phase < PHASE_RUNNING)
        return NEVER;
    if (attempt->capture.log_is_behind)
        return 0;
    int64_t deadline = progress->last_tick + progress->tick_interval;
    if (progress->lease > progress->hourglass.read_at) /* or else it has been acted on */
        deadline = MIN(deadline, progress->lease);
    if (attempt_has_tree(attempt))
        deadline = MIN(deadline, custody_deadline(&attempt->custody));
    if (progress->phase <= PHASE_LINGERING)
        deadline = MIN(deadline, hourglass_deadline(&progress->hourglass));
    return MIN(deadline, sampler_deadline(&attempt->sampler));
}

void attempt_forget(struct attempt *attempt) {
    attempt->progress.phase = PHASE_IDLE;
}
