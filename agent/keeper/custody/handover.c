#include "agent/keeper/custody/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/tracee.h"
#include "common/clock.h"
#include "common/memory.h"

#define STOP_PATIENCE (200 * MILLISECOND)
#define DOOM_PATIENCE (10 * SECOND)
#define STOP_POLL 100

/* ---- Yama. Its permission does not survive fork, and can be given only by the process itself. */

/* The vDSO has one for when it must fall back on the kernel, so no code need be written. */
static uint64_t find_call_instruction(pid_t thread) {
    uint8_t code[8 * KIB];
    uint64_t start = procfs_auxiliary(thread, AT_SYSINFO_EHDR);
    size_t size = sizeof code;
    while (size > 0 && !tracee_read(thread, start, code, size))
        size -= 4 * KIB;
    const uint8_t *found = memmem(code, size, REGISTERS_SYSTEM_CALL, strlen(REGISTERS_SYSTEM_CALL));
    return found ? start + (uint64_t)(found - code) : 0;
}

/* Runs it to its next stop. A signal that it meets is added to `postponed`. False if it died. */
static bool step(pid_t thread, uint64_t *postponed) {
    siginfo_t news;
    if (!tracee_request(PTRACE_SYSCALL, thread, 0) ||
        waitid(P_PID, (id_t)thread, &news, WEXITED | WNOWAIT | __WALL) < 0 ||
        news.si_code != CLD_TRAPPED || news.si_status >> 8 == PTRACE_EVENT_EXIT)
        return false;
    if (news.si_status < NSIG)
        *postponed |= SIGNAL_BIT(news.si_status);
    return true;
}

static void admit_debuggers(pid_t pid, pid_t thread) {
    struct registers saved;
    uint64_t instruction = find_call_instruction(thread);
    if (!instruction || !registers_save(thread, &saved))
        return;
    struct call call = {
        .number = SYS_prctl,
        .arguments = {PR_SET_PTRACER, (uint64_t)getppid()},
        .next_instruction = instruction + strlen(REGISTERS_SYSTEM_CALL),
    };
    registers_issue(thread, &call);
    uint64_t postponed = 0;
    while (step(thread, &postponed) && registers_read(thread, &call) &&
           (call.number != SYS_prctl || call.result == -ENOSYS))
        continue;
    registers_restore(thread, &saved);
    for (int signal = 1; signal < NSIG; signal++)
        if (postponed & SIGNAL_BIT(signal))
            tgkill(pid, thread, signal);
}

/* ---- Letting go */

/* A thread takes its SIGSTOP only when it next gets a core. */
static void await_stop(pid_t thread, int64_t deadline) {
    struct procfs_status status;
    while (procfs_status(thread, &status) && strchr("RD", status.state) && clock_now() < deadline)
        usleep(STOP_POLL);
}

/* Each thread gets a SIGSTOP of its own, so that none runs while it waits for another to take one.
 */
static void let_go(struct watch *watch, struct ward *ward) {
    LIST_EACH (thread, &ward->threads, struct thread, in_ward) {
        tgkill(ward->pid, (pid_t)thread->id, SIGSTOP);
        ward_detach(thread, 0);
    }
    int64_t deadline = clock_now() + STOP_PATIENCE;
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        await_stop((pid_t)thread->id, deadline);
    ward_remove(&watch->wards, ward);
}

static void prepare(struct ward *ward, pid_t spokesman) {
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        repair_at_parting(&ward->repairs, (pid_t)thread->id);
    admit_debuggers(ward->pid, spokesman);
}

void handover_halted(struct watch *watch, struct ward *ward) {
    prepare(ward, (pid_t)LIST_FRONT(&ward->threads, struct thread, in_ward)->id);
    let_go(watch, ward);
}

static void flush_stdout(struct ward *ward, struct capture *capture, pid_t spokesman) {
    struct output *output = &capture->outputs[WIRE__CHANNEL__STDOUT];
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        rescue_at_death(&ward->rescue, (pid_t)thread->id, capture->pipes[WIRE__CHANNEL__STDOUT]);
    capture_take_in_stdout(capture);
    rescue_extract(&ward->rescue, output, &output->backlog);
    rescue_acquit(&ward->rescue, spokesman);
    output_flush(output);
}

/* An exit that was stopped on its way into the kernel has to be asked for again. */
static bool put_back(pid_t thread, const struct fault *fault) {
    struct call call = registers_call(&fault->registers);
    bool restored = registers_restore(thread, &fault->registers);
    if (restored && !fault->signal.si_signo)
        registers_issue(thread, &call);
    return restored;
}

void handover_crashed(struct watch *watch, struct ward *ward, const struct crash *crash,
                      const struct fault *origin) {
    prepare(ward, crash->thread);
    flush_stdout(ward, watch->capture, crash->thread);
    put_back(crash->thread, origin);
    let_go(watch, ward);
}

/* ---- Taking back */

struct ward *handover_take_back(struct watch *watch, pid_t pid) {
    struct ward *ward = watch_seize(watch, pid);
    if (!ward)
        return NULL;
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        thread->is_returning = true;
    return ward;
}

/* A debugger may have run it on since, to where the signal would no longer do. */
static bool send_fatally(const struct crash *crash, int signal) {
    struct procfs_status status;
    uint64_t blocked = ~SIGNAL_BIT(signal);
    return procfs_status(crash->thread, &status) &&
           !((status.caught | status.ignored) & SIGNAL_BIT(signal)) &&
           ptrace(PTRACE_SETSIGMASK, crash->thread, sizeof blocked, &blocked) == 0 &&
           tgkill(crash->pid, crash->thread, signal) == 0;
}

/* Its debugger may only just have let go, and ptrace can change nothing until it has stopped. */
void handover_doom(struct watch *watch, const struct crash *crash) {
    await_stop(crash->thread, clock_now() + DOOM_PATIENCE);
    struct ward *ward = handover_take_back(watch, crash->pid);
    int signal = crash->present.signal.si_signo;
    if (ward) {
        ward->is_doomed = ward->has_crashed = ward->is_parking = true;
        ward->runner = crash->thread;
    }
    if (!ward || !(signal ? send_fatally(crash, signal) : put_back(crash->thread, &crash->present)))
        kill(crash->pid, SIGKILL);
}
