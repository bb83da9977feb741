/* ptrace and its relatives, with their casts in one place. A traced thread can be killed at any
 * moment, so each of these can fail; its death is then reported by wait. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A request whose only operand is a number: a signal to deliver, or options. */
static inline bool tracee_request(int request, pid_t thread, long operand) {
    return syscall(SYS_ptrace, (long)request, (long)thread, 0L, operand) == 0;
}

static inline bool tracee_read(pid_t thread, uint64_t address, void *bytes, size_t size) {
    struct iovec here = {bytes, size};
    struct iovec there = {(void *)(uintptr_t)address, size};
    return process_vm_readv(thread, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* Whether wait has a stop or a death to report of it, which this leaves there. */
static inline bool tracee_has_news(pid_t thread) {
    siginfo_t news = {0};
    waitid(P_PID, (id_t)thread, &news, WEXITED | WNOHANG | WNOWAIT | __WALL);
    return news.si_pid != 0;
}
