/* Undoing what being traced does to a program's system calls.
 *
 * A traced thread is woken even by a signal that it ignores. Most calls restart by themselves, but
 * some fail with EINTR, and large transfers are cut short. The first kind is restarted. For the
 * second, the thread is made to transfer the rest, and is then given the sum as the result of the
 * call that it made. Separately, an exec grants no privileges to a traced process. */
#pragma once

#include "agent/keeper/watch/registers.h"
#include "common/buffer.h"

/* Zeroed, it is ready. */
struct repairs {
    struct buffer transfers; /* those that are being completed */
    unsigned restarts;       /* each of which began its call's timeout anew */
};

void repair_clear(struct repairs *repairs);

/* At a stop for `signal`, or for none if that is 0, which found the thread leaving `call`. A
 * restart is not counted if the stop `is_expected`, because Halter brought it about. */
void repair_at_wakeup(struct repairs *repairs, pid_t thread, const struct call *call, int signal,
                      bool is_expected);

/* While this is true, the thread must be resumed by PTRACE_SYSCALL, and not detached. */
bool repair_is_under_way(const struct repairs *repairs, pid_t thread);
void repair_at_system_call(struct repairs *repairs, pid_t thread);

/* Leaves the registers as if the thread's own call had transferred all that has been so far. */
void repair_at_exit(struct repairs *repairs, pid_t thread);

/* Before a thread is left stopped for a debugger. A transfer stays cut short until its next wakeup.
 */
void repair_at_parting(struct repairs *repairs, pid_t thread);

/* At the stop after an exec: has the process repeat that exec, once it is detached. */
void repair_exec(pid_t pid);
