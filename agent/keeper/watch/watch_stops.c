/* What the watch does when a thread stops. Each function here leaves its thread running, parked or
 * let go, and may free it and its ward. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/tracee.h"
#include "agent/keeper/watch/watch.h"
#include "common/memory.h"

#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)

enum {
    /* A handler that prints a backtrace makes hundreds of calls. One that jumps out never returns.
     */
    HANDLER_STOPS = 20000
};

struct stop {
    struct watch *watch;
    struct thread *thread;
    struct ward *ward;
    pid_t id;
    int wait_status;
    struct call call;
    struct crash *crash; /* for it to fill in, and then set `is_crash` */
    bool is_crash;
};

/* ---- Going on */

static void forget(struct watch *watch, struct thread *thread) {
    struct ward *ward = thread->ward;
    bool was_main = (pid_t)thread->id == ward->pid;
    ward_remove_thread(&watch->wards, thread);
    struct thread *last = LIST_FRONT(&ward->threads, struct thread, in_ward);
    if (ward->threads.count == 1 && (pid_t)last->id == ward->last_to_leave && ward_detach(last, 0))
        ward_remove_thread(&watch->wards, last);

    if (ward->threads.count == 0) {
        last_words_take(&watch->last_words, &ward->rescue, ward->pid == watch->first,
                        watch->capture);
        ward_remove(&watch->wards, ward);
    } else if (was_main && ward->state == WARD_LEAVING_MAIN) {
        watch_step_aside(watch, ward, OBJECTION_NONE);
    }
}

static void detach(struct stop *stop, int signal) {
    if (ward_detach(stop->thread, signal))
        forget(stop->watch, stop->thread);
}

static bool is_to_park(const struct stop *stop) {
    return stop->ward->is_parking && stop->id != stop->ward->runner;
}

static bool keeps(const struct stop *stop) {
    const struct ward *ward = stop->ward;
    return ward->state == WARD_WATCHED || ward->is_parking || stop->thread->is_interrupted ||
           repair_is_under_way(&ward->repairs, stop->id) ||
           (ward->state == WARD_LEAVING_MAIN && stop->id != ward->pid);
}

/* Where there are no debug registers, as in some virtual machines, it goes on being shadowed. */
static bool sees_calls(const struct stop *stop) {
    const struct ward *ward = stop->ward;
    struct thread *thread = stop->thread;
    if (ward->exit_function && !thread->has_tripwire)
        thread->has_tripwire = registers_set_tripwire(stop->id, ward->exit_function);
    return (ward->is_shadowed && !thread->has_tripwire) || thread->shadow > 0 ||
           repair_is_under_way(&ward->repairs, stop->id);
}

static void resume(struct stop *stop, int signal) {
    if (!keeps(stop)) {
        detach(stop, signal);
        return;
    }
    /* The kernel takes any stop for the one that was asked for. */
    if (stop->thread->is_interrupted || is_to_park(stop))
        ward_interrupt(stop->thread);
    tracee_request(sees_calls(stop) ? PTRACE_SYSCALL : PTRACE_CONT, stop->id, signal);
}

static void park(struct stop *stop) {
    stop->thread->parked = stop->wait_status;
}

/* ---- Crashes */

static void report(struct stop *stop, const struct fault *present, int fate) {
    struct crash *crash = stop->crash;
    *crash = (struct crash){.pid = stop->ward->pid, .thread = stop->id, .fate = fate};
    crash->is_past = stop->wait_status >> 16 == PTRACE_EVENT_EXIT;
    crash->present = *present;
    for (int kind = 0; stop->thread->caught && kind < FAULT_KINDS; kind++) {
        const struct fault *caught = &stop->thread->caught[kind];
        /* A handler that returns has the same instruction fault afresh. */
        bool is_renewed =
            fault_has_address(present) &&
            registers_call(&caught->registers).next_instruction == stop->call.next_instruction;
        if (caught->signal.si_signo && !is_renewed)
            crash->caught[crash->caught_count++] = *caught;
    }
    stop->is_crash = stop->ward->is_doomed = true;
    park(stop);
    watch_park(stop->ward);
}

/* A runtime may be using the signal, or be about to make a bad end of it. Which, shows later. */
static void remember(struct stop *stop, const struct fault *fault) {
    struct thread *thread = stop->thread;
    if (!thread->caught)
        thread->caught = must_allocate(FAULT_KINDS, sizeof *thread->caught);
    thread->caught[fault_kind(fault)] = *fault;
    if (stop->watch->mode >= WIRE__ON_CRASH__HOLD)
        thread->shadow = HANDLER_STOPS;
}

/* A fatal signal is seen here before it takes effect, with every thread's stack still whole.
 * Returns whether the thread has been parked. */
static bool at_fault(struct stop *stop, int signal) {
    struct fault fault;
    struct procfs_status status;
    if (stop->ward->is_doomed && is_to_park(stop)) {
        park(stop);
        return true;
    }
    if (stop->ward->is_doomed || stop->ward->state != WARD_WATCHED ||
        !procfs_status(stop->id, &status) || status.ignored & SIGNAL_BIT(signal) ||
        ptrace(PTRACE_GETSIGINFO, stop->id, NULL, &fault.signal) < 0 ||
        !registers_save(stop->id, &fault.registers))
        return false;
    if (status.caught & SIGNAL_BIT(signal))
        remember(stop, &fault);
    else
        report(stop, &fault, W_EXITCODE(0, signal));
    return stop->is_crash;
}

/* Returns whether the thread has been parked. */
static bool at_failure(struct stop *stop) {
    const struct ward *ward = stop->ward;
    int code = (uint8_t)stop->call.arguments[0];
    bool is_suspect =
        stop->thread->caught || ward->traits.is_fortran || ward->traits.kind == BINARY_LEAK_CHECKED;
    struct fault none = {0};
    if (stop->call.number == SYS_exit_group && code != 0 && is_suspect && !ward->is_doomed &&
        ward->state == WARD_WATCHED && registers_save(stop->id, &none.registers))
        report(stop, &none, W_EXITCODE(code, 0));
    return stop->is_crash;
}

/* ---- Each kind of stop */

/* Whether ignored signals are doing more than can be repaired. A call that kept being restarted
 * would never time out. And a thread that is resumed takes any signal that is pending, so another
 * that was woken for it would leave its call without a stop at which to repair that. */
static bool is_overrun(const struct stop *stop, int signal) {
    unsigned restarts = stop->ward->repairs.restarts;
    struct procfs_status status;
    /* Some runtimes take these all the time, and should not pay for a look at /proc. */
    bool is_routine = signal == SIGSEGV || signal == SIGPROF;
    if (is_routine || stop->ward->threads.count == 1 || !procfs_status(stop->id, &status))
        return restarts > 1;
    /* SIGCONT has every thread stop anyway. */
    return restarts > 0 || status.pending & status.ignored & ~SIGNAL_BIT(SIGCONT);
}

static void wake(struct stop *stop, int signal, bool is_expected) {
    struct ward *ward = stop->ward;
    unsigned restarts = ward->repairs.restarts;
    repair_at_wakeup(&ward->repairs, stop->id, &stop->call, signal, is_expected);
    bool may_be_overrun = signal || is_expected || ward->repairs.restarts > restarts;
    if (ward->state == WARD_WATCHED && !ward->is_doomed && may_be_overrun &&
        is_overrun(stop, signal))
        watch_step_aside(stop->watch, ward, OBJECTION_OVERRUN);
}

static void at_signal(struct stop *stop, int signal) {
    if (signal == SIGTRAP && stop->thread->has_tripwire &&
        stop->call.next_instruction == stop->ward->exit_function) {
        stop->thread->shadow = HANDLER_STOPS;
        resume(stop, 0);
        return;
    }
    if (fault_is_signal(signal) && at_fault(stop, signal))
        return;
    wake(stop, signal, false);
    resume(stop, signal);
}

/* A new thread's first stop, a stop of the whole process, its end, or PTRACE_INTERRUPT. */
static void at_pause(struct stop *stop, int signal) {
    if (is_to_park(stop)) {
        park(stop);
        return;
    }
    struct thread *thread = stop->thread;
    bool is_expected = thread->is_interrupted || thread->is_returning;
    thread->is_interrupted = false;
    if (signal == SIGTRAP) {
        thread->is_returning = false;
        wake(stop, 0, is_expected);
        resume(stop, 0);
    } else if (thread->is_returning || keeps(stop)) {
        tracee_request(PTRACE_LISTEN, stop->id, 0);
    } else {
        detach(stop, 0);
    }
}

static void at_exec(struct stop *stop) {
    struct ward *ward = stop->ward;
    LIST_EACH (thread, &ward->threads, struct thread, in_ward) {
        if (thread != stop->thread)
            ward_remove_thread(&stop->watch->wards, thread);
    }
    free(stop->thread->caught);
    stop->thread->caught = NULL;
    stop->thread->shadow = 0;
    stop->thread->has_tripwire = false;
    ward->exit_function = 0;
    repair_clear(&ward->repairs);
    rescue_clear(&ward->rescue);
    /* Root's tracees lose nothing. */
    if (watch_judge(stop->watch, ward) == OBJECTION_PRIVILEGED && geteuid() != 0) {
        repair_exec(stop->id);
        detach(stop, 0);
    } else {
        resume(stop, 0);
    }
}

static void at_birth(struct stop *stop) {
    unsigned long child;
    if (ptrace(PTRACE_GETEVENTMSG, stop->id, NULL, &child) == 0)
        watch_enrol(stop->watch, (pid_t)child);
    resume(stop, 0);
}

/* LeakSanitizer is starting the thread that will trace all of these. */
static void yield_to_leak_checker(struct stop *stop) {
    stop->ward->last_to_leave = stop->id;
    park(stop);
    watch_step_aside(stop->watch, stop->ward, OBJECTION_LEAK_CHECKER);
    if (stop->ward->threads.count == 1)
        detach(stop, 0);
}

static void at_system_call(struct stop *stop) {
    const struct call *call = &stop->call;
    struct thread *thread = stop->thread;
    thread->shadow = call->number == SYS_rt_sigreturn || !thread->shadow ? 0 : thread->shadow - 1;
    repair_at_system_call(&stop->ward->repairs, stop->id);
    /* The loader makes this call once it has mapped the libraries. */
    if (call->number == SYS_mprotect)
        watch_find_exit(stop->ward, stop->id);
    if (call->number == SYS_clone && call->arguments[0] & CLONE_UNTRACED && call->result == -ENOSYS)
        yield_to_leak_checker(stop);
    else if (!at_failure(stop))
        resume(stop, 0);
}

static void at_exit(struct stop *stop) {
    struct ward *ward = stop->ward;
    unsigned long wait_status;
    if (at_failure(stop))
        return;
    repair_at_exit(&ward->repairs, stop->id);
    /* After stepping aside, a thread that is out of sight could be anywhere in a write. */
    if (ward->state == WARD_WATCHED &&
        ptrace(PTRACE_GETEVENTMSG, stop->id, NULL, &wait_status) == 0 &&
        (WIFSIGNALED(wait_status) || ward->has_crashed))
        rescue_at_death(&ward->rescue, stop->id,
                        stop->watch->capture->pipes[WIRE__CHANNEL__STDOUT]);
    detach(stop, 0);
}

static void at_stop(struct stop *stop) {
    int event = stop->wait_status >> 16;
    int signal = WSTOPSIG(stop->wait_status);
    stop->thread->parked = 0;
    if (event != PTRACE_EVENT_EXIT)
        rescue_at_stop(&stop->ward->rescue, stop->id, &stop->call, signal);

    if (event == PTRACE_EVENT_EXIT)
        at_exit(stop);
    else if (event == PTRACE_EVENT_EXEC)
        at_exec(stop);
    else if (event == PTRACE_EVENT_STOP)
        at_pause(stop, signal);
    else if (event)
        at_birth(stop);
    else if (signal == SYSTEM_CALL_STOP)
        at_system_call(stop);
    else
        at_signal(stop, signal);
}

bool watch_at_event(struct watch *watch, pid_t thread, int wait_status, struct crash *crash) {
    bool is_stopped = WIFSTOPPED(wait_status);
    struct stop stop = {.watch = watch, .id = thread, .wait_status = wait_status, .crash = crash};
    stop.thread = is_stopped ? watch_enrol(watch, thread) : ward_find_thread(&watch->wards, thread);
    if (!stop.thread)
        return false;
    stop.ward = stop.thread->ward;
    if (!is_stopped)
        forget(watch, stop.thread);
    /* If not, it has just been killed. Resuming it could let it through the stop at its exit. */
    else if (registers_read(thread, &stop.call))
        at_stop(&stop);
    return stop.is_crash;
}

/* One that has been killed meanwhile has moved on to the stop at its exit. */
static void replay(struct watch *watch, pid_t id) {
    struct thread *thread = ward_find_thread(&watch->wards, id);
    if (thread && thread->parked && !tracee_has_news(id))
        watch_at_event(watch, id, thread->parked, NULL);
}

void watch_unpark(struct watch *watch, struct ward *ward, pid_t first) {
    struct buffer ids = {0};
    ward->is_parking = false;
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        MUST(buffer_append(&ids, &(pid_t){(pid_t)thread->id}, sizeof(pid_t)));
    replay(watch, first);
    BUFFER_EACH (thread, &ids, pid_t)
        replay(watch, *thread);
    buffer_free(&ids);
}
