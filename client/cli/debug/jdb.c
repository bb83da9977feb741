#include "client/cli/debug/jdb.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "client/cli/console.h"

pid_t jdb_start(const char *address) {
    const char *const arguments[] = {"jdb", "-attach", address, NULL};
    pid_t pid;
    console_flush();
    int cause = posix_spawnp(&pid, arguments[0], NULL, NULL, (char **)arguments, environ);
    if (cause == 0)
        return pid;
    console_fail("cannot run jdb: %s (install a JDK, or use --listen and a debugger of your own)",
                 strerror(cause));
    return -1;
}

bool jdb_has_exited(pid_t jdb) {
    siginfo_t child = {0};
    return waitid(P_PID, (id_t)jdb, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || child.si_pid != 0;
}

void jdb_finish(pid_t jdb, bool send_away) {
    if (send_away)
        kill(jdb, SIGTERM);
    TEMP_FAILURE_RETRY(waitpid(jdb, NULL, 0));
}
