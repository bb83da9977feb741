#include "agent/keeper/custody/custody.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "agent/keeper/custody/handover.h"
#include "agent/keeper/custody/principal.h"
#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/tracee.h"
#include "common/clock.h"
#include "common/hindrance.h"
#include "common/memory.h"
#include "common/quantity.h"

#define HALTING_PATIENCE (10 * SECOND)

static pid_t stopped(const struct custody *custody) {
    return (pid_t)custody->stop.pid;
}

static void note_stop(struct custody *custody, enum stop_reason reason, Keeper__Stop__Kind kind,
                      pid_t pid) {
    keeper__stop__init(&custody->stop);
    custody->stop.kind = kind;
    custody->stop.pid = custody->stop.thread = (uint32_t)pid;
    custody->stop_reasons |= reason;
    custody->has_new_stop = true;
}

/* The signal is taken on the way out of exec. Waiting for that means that a debugger which comes
 * at once finds the same as one that comes later. */
static void halt_at_exec(struct custody *custody) {
    kill(custody->pid, SIGSTOP);
    tracee_request(PTRACE_DETACH, custody->pid, 0);
    waitid(P_PID, (id_t)custody->pid, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
    note_stop(custody, STOP_HALTED, KEEPER__STOP__KIND__AT_EXEC, custody->pid);
}

void custody_take(struct custody *custody, const struct launch *launch, const Keeper__Start *start,
                  struct capture *capture) {
    custody->pid = launch->pid;
    custody->is_ending = false;
    custody->debugged = custody->fate = 0;
    inquest_clear(&custody->inquest);
    watch_begin(&custody->watch, launch, start->on_crash, capture);
    if (start->halted)
        halt_at_exec(custody);
    else if (launch->traced)
        watch_adopt(&custody->watch, launch->traits);
}

Wire__State custody_state(const struct custody *custody) {
    if (custody->stop_reasons & STOP_HELD)
        return WIRE__STATE__HELD;
    return custody->stop_reasons & STOP_HALTED || custody->borrower ? WIRE__STATE__HALTED
                                                                    : WIRE__STATE__RUNNING;
}

bool custody_watches_first(const struct custody *custody) {
    const struct ward *ward = ward_find(&custody->watch.wards, custody->pid);
    return ward && ward->state == WARD_WATCHED;
}

/* ---- Going on */

static void continue_if_free(struct custody *custody) {
    if (!custody_is_free(custody))
        return;
    if (custody->bystanders.stopped.size > 0) {
        watch_expect_thaw(&custody->watch);
        freeze_thaw(&custody->bystanders, 0, stopped(custody));
    }
    if (!stopped(custody))
        return;
    handover_take_back(&custody->watch, stopped(custody));
    kill(stopped(custody), SIGCONT);
    custody->stop.pid = 0;
}

void custody_release(struct custody *custody) {
    if (custody->stop_reasons & STOP_HELD) {
        if (custody->borrower)
            return;
        if (stopped(custody) == custody->pid)
            custody->fate = custody->inquest.crash.fate;
        inquest_release(&custody->inquest, &custody->watch);
    }
    custody->stop_reasons &= ~(STOP_HALTED | STOP_HELD);
    continue_if_free(custody);
}

/* ---- Lending */

/* The borrower is the agent's child, so its pid may have been reused before the keeper hears that
 * it has gone. Returns it only if it is still the same process, or else 0. */
static pid_t living_borrower(const struct custody *custody) {
    struct procfs_status status;
    if (!custody->borrower)
        return 0;
    bool traces = procfs_status(stopped(custody), &status) && status.tracer == custody->borrower;
    if (traces || (procfs_status(custody->borrower, &status) && status.parent == getppid()))
        return custody->borrower;
    return 0;
}

/* A debugger that was frozen along with the task must not stay so without it. */
static void part_with_borrower(struct custody *custody) {
    pid_t borrower = custody->stop_reasons & STOP_FROZEN ? living_borrower(custody) : 0;
    if (borrower)
        kill(borrower, SIGCONT);
    custody->borrower = 0;
}

void custody_lend(struct custody *custody, pid_t debugger, bool is_shared) {
    custody->borrower_is_shared = is_shared;
    if (stopped(custody))
        custody->borrower = debugger;
}

void custody_reclaim(struct custody *custody, bool release) {
    part_with_borrower(custody);
    custody->hold_expiry = clock_now() + custody->inquest.hold_time;
    if (release)
        custody->stop_reasons &= ~STOP_HALTED;
    continue_if_free(custody);
}

void custody_doom(struct custody *custody, const Keeper__Reclaim *parting) {
    pid_t thread = (pid_t)parting->thread;
    int signal = (int)parting->signal;
    if (!(custody->stop_reasons & STOP_HELD)) {
        if (!stopped(custody) || tgkill(stopped(custody), thread, 0) < 0)
            return;
        struct ward *ward = handover_take_back(&custody->watch, stopped(custody));
        if (ward)
            rescue_at_resending(&ward->rescue, thread, signal);
        custody->debugged = stopped(custody);
        custody->shown = (siginfo_t){.si_signo = signal, .si_code = parting->code};
        custody->shown.si_addr = (void *)(uintptr_t)parting->address;
        tgkill(stopped(custody), thread, signal);
    }
    custody_release(custody);
}

void custody_kill_borrower(struct custody *custody) {
    pid_t borrower = living_borrower(custody);
    if (borrower && !custody->borrower_is_shared)
        kill(borrower, SIGKILL);
}

/* ---- Deaths */

static void lose_stopped(struct custody *custody) {
    part_with_borrower(custody);
    if (custody->stop_reasons & STOP_HELD)
        custody->inquest.stage = INQUEST_CLOSED;
    custody->stop.pid = 0;
    custody->stop_reasons &= ~(STOP_HALTED | STOP_HELD);
    if (!custody->is_ending)
        continue_if_free(custody);
}

void custody_expect_death(struct custody *custody) {
    if (!custody->is_ending && custody->inquest.stage)
        custody->fate = custody->inquest.crash.fate;
    custody->is_ending = true;
    if (stopped(custody))
        handover_take_back(&custody->watch, stopped(custody));
}

/* However a crashed task is put out of its misery, it is the crash that it died of. */
int custody_lose(struct custody *custody, int wait_status) {
    const struct inquest *inquest = &custody->inquest;
    int fate = inquest->stage ? inquest->crash.fate : custody->fate;
    custody->wait_status = fate && wait_status == W_EXITCODE(0, SIGKILL) ? fate : wait_status;
    if (stopped(custody) == custody->pid)
        lose_stopped(custody);
    custody->pid = 0;
    return custody->wait_status;
}

void custody_clear(struct custody *custody) {
    custody->stop_reasons = 0;
    custody->stop.pid = 0;
    custody->borrower = custody->halting = 0;
    freeze_clear(&custody->freeze);
    freeze_clear(&custody->bystanders);
    watch_clear(&custody->watch);
}

/* ---- The lease */

bool custody_freeze(struct custody *custody) {
    custody->stop_reasons |= STOP_FROZEN;
    return freeze_sweep(&custody->freeze, living_borrower(custody));
}

void custody_thaw(struct custody *custody) {
    custody->stop_reasons &= ~STOP_FROZEN;
    watch_expect_thaw(&custody->watch);
    freeze_thaw(&custody->freeze, living_borrower(custody), stopped(custody));
    if (custody->stop_reasons & STOP_HELD && !custody->borrower)
        freeze_sweep(&custody->bystanders, 0);
    continue_if_free(custody);
}

/* ---- Halting and holding */

static void refuse_halt(struct custody *custody, pid_t pid) {
    int cause = errno;
    struct procfs_status status;
    if (!registers_are_known)
        fail(&custody->refusal, ERROR_SYSTEM, "Halter can halt a running task only on x86-64");
    else if (!procfs_status(pid, &status) || status.state == 'Z')
        fail(&custody->refusal, ERROR_BUSY, "its program has just ended");
    else if (!hindrance_find(pid, &custody->refusal))
        fail(&custody->refusal, ERROR_DENIED,
             "ptrace of %s (pid %d) is forbidden: %s (see `halter doctor`)", status.name, pid,
             strerror(cause));
}

void custody_halt(struct custody *custody) {
    if (stopped(custody) || custody->halting)
        return;
    if (!custody->pid || custody->is_ending) {
        fail(&custody->refusal, ERROR_BUSY, "it is ending");
        return;
    }
    pid_t pid = custody->inquest.stage ? custody->inquest.crash.pid : principal_find(custody->pid);
    struct ward *ward = registers_are_known ? watch_seize(&custody->watch, pid) : NULL;
    if (!ward) {
        refuse_halt(custody, pid);
        return;
    }
    watch_park(ward);
    custody->halting = pid;
    custody->halting_deadline = clock_now() + HALTING_PATIENCE;
}

/* A process that crashes meanwhile is the inquest's, which may yet have it held. */
static void tend_halting(struct custody *custody, int64_t now) {
    struct ward *ward = ward_find(&custody->watch.wards, custody->halting);
    if (custody->inquest.stage && !stopped(custody))
        return;
    if (!ward || ward->is_doomed || stopped(custody)) {
        if (!stopped(custody))
            fail(&custody->refusal, ERROR_BUSY, "its program has just ended");
    } else if (ward_is_parked(ward)) {
        handover_halted(&custody->watch, ward);
        note_stop(custody, STOP_HALTED, KEEPER__STOP__KIND__INTERRUPTED, custody->halting);
        ward = NULL;
    } else if (now >= custody->halting_deadline) {
        fail(&custody->refusal, ERROR_TIMEOUT,
             "one of its threads will not stop, and may be waiting for a disk");
    } else {
        return;
    }
    if (ward && !ward->is_doomed)
        watch_unpark(&custody->watch, ward, 0);
    custody->halting = 0;
}

static void begin_hold(struct custody *custody, int64_t now) {
    struct inquest *inquest = &custody->inquest;
    note_stop(custody, STOP_HELD, KEEPER__STOP__KIND__INTERRUPTED, inquest->crash.pid);
    custody->hold_expiry = now + inquest->hold_time;
    freeze_sweep(&custody->bystanders, 0);
    if (inquest->is_detained)
        return;
    siginfo_t *signal = &inquest->origin.signal;
    custody->stop.kind = KEEPER__STOP__KIND__AT_FAULT;
    custody->stop.thread = (uint32_t)inquest->crash.thread;
    custody->stop.signal = (uint32_t)signal->si_signo;
    custody->stop.has_siginfo = true;
    custody->stop.siginfo = (ProtobufCBinaryData){sizeof *signal, (uint8_t *)signal};
}

static void tend_hold(struct custody *custody, int64_t now, bool tick) {
    if (now < custody->hold_expiry) {
        if (tick)
            freeze_sweep(&custody->bystanders, 0);
        return;
    }
    char *sentence = must_format("It was held for %s, and no debugger came (use --hold-time).",
                                 quantity_duration(custody->inquest.hold_time).text);
    inquest_remark(&custody->inquest, sentence);
    free(sentence);
    custody_release(custody);
}

static bool awaits_debugger(const struct custody *custody) {
    return custody->stop_reasons & STOP_HELD && !custody->borrower && !custody->is_ending;
}

/* Only the first process's death is sure to be reported to the keeper. */
static bool has_died(pid_t pid) {
    return !procfs_living_status(pid, &(struct procfs_status){0});
}

void custody_tend(struct custody *custody, int64_t now, bool tick) {
    struct inquest *inquest = &custody->inquest;
    last_words_tend(&custody->watch.last_words, custody->watch.capture, now);
    if (tick && stopped(custody) && stopped(custody) != custody->pid && has_died(stopped(custody)))
        lose_stopped(custody);
    if (custody->is_ending)
        return;

    if (inquest_tend(inquest, &custody->watch, now))
        begin_hold(custody, now);
    else if (awaits_debugger(custody))
        tend_hold(custody, now, tick);
    if (custody->halting)
        tend_halting(custody, now);

    custody->stop_reasons &= ~STOP_CRASHED;
    if (inquest->stage != INQUEST_CLOSED && inquest->stage != INQUEST_HELD)
        custody->stop_reasons |= STOP_CRASHED;
    if (!stopped(custody) && !custody->stop_reasons)
        watch_look(&custody->watch, now);
}

int64_t custody_deadline(const struct custody *custody) {
    if (awaits_debugger(custody))
        return custody->hold_expiry;
    bool looks = !custody->is_ending && !stopped(custody) && !custody->stop_reasons;
    return looks ? scout_deadline(&custody->watch.scout) : NEVER;
}
