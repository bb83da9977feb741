#include "agent/keeper/launch/spawn.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/keeper/rank.h"
#include "agent/keeper/watch/tracee.h"
#include "common/macros.h"

enum {
    QUICK_MILLISECONDS = 2
};

struct child {
    const struct spawn *spawn;
    atomic_int may_run;
    atomic_int is_borrowing; /* the kernel clears this when it execs or dies */
    struct spawn_failure failure;
};

/* This never returns from a successful exec, so a sanitizer's marks would stay on the stack. */
__attribute__((no_sanitize_address)) static int run_child(void *argument) {
    struct child *child = argument;
    const struct spawn *spawn = child->spawn;
    /* The two share errno, so the child starts only once the parent has finished with it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (!atomic_load(&child->may_run))
        syscall(SYS_futex, &child->may_run, FUTEX_WAIT_PRIVATE, 0, NULL);

    /* A group within the keeper's session, as a shell would make. With its subreaper in the same
     * session it is never orphaned, so the kernel never hangs it up for being stopped. */
    setpgid(0, 0);
    if (chdir(spawn->directory) < 0) {
        child->failure = (struct spawn_failure){SPAWN_DIRECTORY, errno};
        return EXIT_FAILURE;
    }
    umask(spawn->umask);
    for (int i = 0; i < (int)COUNT_OF(spawn->descriptors); i++)
        if (spawn->descriptors[i] >= 0)
            dup2(spawn->descriptors[i], i);
    if (spawn->line)
        dup2(spawn->line, RANK_DESCRIPTOR);
    for (size_t i = 0; i < spawn->held_count; i++)
        if (spawn->wanted[i] != STDOUT_FILENO && spawn->wanted[i] != STDERR_FILENO)
            dup2((int)spawn->held[i], (int)spawn->wanted[i]);
    for (size_t i = 0; i < spawn->limit_count; i++)
        setrlimit(spawn->limits[i].resource, &spawn->limits[i].value);
    if (spawn->cores)
        sched_setaffinity(0, sizeof *spawn->cores, spawn->cores);
    if (spawn->ptracer)
        prctl(PR_SET_PTRACER, spawn->ptracer);
    static const sigset_t none;
    sigprocmask(SIG_SETMASK, &none, NULL);

    execve(spawn->path, spawn->arguments, spawn->environment);
    child->failure = (struct spawn_failure){SPAWN_EXEC, errno};
    return EXIT_FAILURE;
}

/* Seizing a child after vfork would miss those that crash at once, so this one waits to be seized.
 * Returns when it has stopped after its exec, or has died. */
static void trace_to_exec(struct child *child, pid_t pid) {
    if (!tracee_request(PTRACE_SEIZE, pid, PTRACE_O_TRACEEXEC)) {
        child->failure = (struct spawn_failure){SPAWN_TRACE, errno};
        kill(pid, SIGKILL);
        return;
    }
    atomic_store(&child->may_run, true);
    syscall(SYS_futex, &child->may_run, FUTEX_WAKE_PRIVATE, 1);

    siginfo_t change;
    while (waitid(P_PID, (id_t)pid, &change, WEXITED | WNOWAIT) == 0 &&
           change.si_code == CLD_TRAPPED) {
        int event = change.si_status >> 8;
        if (event == PTRACE_EVENT_EXEC)
            return;
        tracee_request(PTRACE_CONT, pid, event ? 0 : change.si_status);
    }
}

/* SIGCHLD stays pending, for the keeper's loop. */
static struct pollfd prepare_to_doze(void) {
    static int deaths = -1;
    if (deaths < 0) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, SIGCHLD);
        deaths = signalfd(-1, &set, SFD_CLOEXEC);
    }
    return (struct pollfd){.fd = deaths, .events = POLLIN};
}

/* Neither call sets errno while the child could still read it. */
static void await_exec(struct child *child, struct pollfd *death) {
    if (child->spawn->may_be_quick)
        poll(death, 1, QUICK_MILLISECONDS);
    while (atomic_load(&child->is_borrowing))
        syscall(SYS_futex, &child->is_borrowing, FUTEX_WAIT, true, NULL);
}

pid_t spawn_process(const struct spawn *spawn, struct spawn_failure *failure) {
    _Alignas(16) char stack[32 * KIB];
    struct child child = {.spawn = spawn, .may_run = !spawn->traced, .is_borrowing = true};
    struct pollfd death = prepare_to_doze();
    int flags = CLONE_VM | CLONE_CHILD_CLEARTID | SIGCHLD | (spawn->is_sibling ? CLONE_PARENT : 0);
    pid_t pid =
        clone(run_child, stack + sizeof stack, flags, &child, NULL, NULL, &child.is_borrowing);
    if (pid < 0) {
        *failure = (struct spawn_failure){SPAWN_CLONE, errno};
        return 0;
    }
    if (spawn->traced)
        trace_to_exec(&child, pid);
    else
        await_exec(&child, &death);
    if (!child.failure.cause)
        return pid;
    waitpid(pid, NULL, 0);
    *failure = child.failure;
    return 0;
}
