#include "agent/keeper/watch/repose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "agent/keeper/procfs.h"
#include "common/macros.h"

/* The kernel takes these up again after a stop, with what was left of their timeouts. */
static const long sturdy_calls[] = {
    SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall, SYS_ppoll, SYS_pselect6,
    SYS_wait4, SYS_waitid,    SYS_rt_sigsuspend,   SYS_flock,           SYS_fcntl,
#ifdef SYS_poll
    SYS_poll,  SYS_select,    SYS_pause,
#endif
};

static bool is_pipe(pid_t thread, int descriptor) {
    struct stat status;
    return stat(procfs_descriptor(thread, descriptor).text, &status) == 0 &&
           S_ISFIFO(status.st_mode);
}

/* A call's number, any arguments, and the two pointers. */
struct blockage repose_parse(char *text) {
    struct blockage blockage = {.call = strtol(text, &text, 10)};
    blockage.first_argument = strtoull(text, NULL, 16);
    while (*text == ' ') {
        blockage.stack = blockage.instruction;
        blockage.instruction = strtoull(text + 1, &text, 16);
    }
    return blockage;
}

bool repose_is_sturdy(pid_t thread, const struct blockage *blockage) {
    for (size_t i = 0; i < COUNT_OF(sturdy_calls); i++)
        if (sturdy_calls[i] == blockage->call)
            return true;
    return blockage->call == SYS_read && is_pipe(thread, (int)blockage->first_argument);
}

struct repose repose_read(pid_t pid, pid_t thread) {
    struct procfs_status status;
    if (!procfs_status(thread, &status) || strchr("ZX", status.state))
        return (struct repose){.is_dead = true};

    char name[48];
    struct buffer text = {0};
    struct repose repose = {0};
    snprintf(name, sizeof name, "task/%d/syscall", thread);
    if (procfs_read(pid, name, &text) && text.data[0] != 'r') {
        struct blockage blockage = repose_parse((char *)text.data);
        repose.stack = blockage.stack;
        repose.instruction = blockage.instruction;
        repose.is_stopped = status.state == 'T';
        repose.is_deep = status.state == 'D';
        repose.is_delicate =
            repose.is_deep || (!strchr("Tt", status.state) && !repose_is_sturdy(thread, &blockage));
    }
    buffer_free(&text);
    return repose;
}
