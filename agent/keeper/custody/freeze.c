#include "agent/keeper/custody/freeze.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "common/memory.h"

/* Thread by thread, because a signal to a traced process stops only the one that takes it until its
 * tracer passes it on, and the tracer may be frozen too. */
static bool stop_process(pid_t pid) {
    struct buffer threads = {0};
    bool was_running = false;
    procfs_threads(pid, &threads);
    BUFFER_EACH (thread, &threads, pid_t) {
        struct procfs_status status;
        if (procfs_status(*thread, &status) && !strchr("TtZX", status.state))
            was_running |= tgkill(pid, *thread, SIGSTOP) == 0;
    }
    buffer_free(&threads);
    return was_running;
}

bool freeze_sweep(struct freeze *freeze, pid_t debugger) {
    struct buffer pids = {0};
    bool found = debugger && stop_process(debugger);
    tree_descendants(getpid(), &pids);
    BUFFER_EACH (pid, &pids, pid_t) {
        if (!stop_process(*pid))
            continue;
        found = true;
        if (!tree_lists(&freeze->stopped, *pid))
            MUST(buffer_append(&freeze->stopped, pid, sizeof *pid));
    }
    buffer_free(&pids);
    return found;
}

void freeze_thaw(struct freeze *freeze, pid_t debugger, pid_t spared) {
    /* Those that have died meanwhile may have left their pids to strangers. */
    struct buffer pids = {0};
    tree_descendants(getpid(), &pids);
    /* Children go first, so that a shell with job control never finds one stopped. */
    for (size_t i = BUFFER_COUNT(&pids, pid_t); i-- > 0;) {
        pid_t pid = BUFFER_ITEMS(&pids, pid_t)[i];
        struct procfs_status status;
        bool is_debugged = debugger && procfs_status(pid, &status) && status.tracer == debugger;
        /* A debugger that does not trace, such as a JVM's, cannot continue it. */
        if ((pid != spared || debugger) && !is_debugged && tree_lists(&freeze->stopped, pid))
            kill(pid, SIGCONT);
    }
    if (debugger)
        kill(debugger, SIGCONT);
    buffer_free(&pids);
    freeze_clear(freeze);
}

void freeze_clear(struct freeze *freeze) {
    buffer_free(&freeze->stopped);
}
