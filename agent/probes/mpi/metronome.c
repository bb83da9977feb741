#include "agent/probes/mpi/metronome.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/macros.h"

enum {
    BEAT = SIGURG,   /* one that comes late does nothing, and gdb passes it on in silence */
    PERIOD = 250000, /* nanoseconds */
};

static int event = -1;

static void yield(UNUSED int signal) {
    sched_yield(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): a bare system call */
}

static bool is_handled_by(sighandler_t handler) {
    struct sigaction action;
    return sigaction(BEAT, NULL, &action) == 0 && action.sa_handler == handler;
}

void metronome_start(void) {
    struct perf_event_attr wanted = {
        .size = sizeof wanted,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = PERIOD,
        .exclude_kernel = true,
    };
    if (event >= 0 || !is_handled_by(SIG_DFL))
        return;
    event = (int)syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return;
    signal(BEAT, yield);
    fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()});
    fcntl(event, F_SETSIG, BEAT);
    fcntl(event, F_SETFL, O_ASYNC);
}

/* Closing is not enough if a child that MPI has forked still has the event. */
void metronome_stop(void) {
    if (event < 0)
        return;
    fcntl(event, F_SETFL, 0);
    close(event);
    event = -1;
    if (is_handled_by(yield))
        signal(BEAT, SIG_DFL);
}
