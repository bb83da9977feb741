#include "agent/keeper/watch/repair.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <linux/major.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/tracee.h"
#include "common/macros.h"
#include "common/memory.h"

struct transfer {
    pid_t thread;
    struct call call; /* as the program made it, with the total so far as its result */
    bool in_kernel;   /* a call for more of it has been entered */
};

/* ---- What is left of a transfer. Each of these turns a call into one for its next part. */

static bool skip_in_buffer(struct call *call, size_t buffer_argument) {
    uint64_t done = (uint64_t)call->result;
    if (done >= call->arguments[buffer_argument + 1])
        return false;
    call->arguments[buffer_argument] += done;
    call->arguments[buffer_argument + 1] -= done;
    return true;
}

/* The vector is the program's and cannot be changed, so its parts are sent one at a time. */
static bool skip_in_vector(pid_t thread, struct call *call, uint64_t vector, uint64_t count) {
    struct iovec parts[IOV_MAX];
    if (count > IOV_MAX || !tracee_read(thread, vector, parts, count * sizeof *parts))
        return false;
    for (size_t i = 0; i < count; i++) {
        call->arguments[1] = (uintptr_t)parts[i].iov_base;
        call->arguments[2] = parts[i].iov_len;
        if (skip_in_buffer(call, 1))
            return true;
        call->result -= (long)parts[i].iov_len;
    }
    return false;
}

static bool skip_in_message(pid_t thread, struct call *call, long plain_call) {
    struct msghdr message;
    /* A plain call would drop any descriptors that came with the rest. */
    if (!tracee_read(thread, call->arguments[1], &message, sizeof message) ||
        (call->number == SYS_recvmsg && message.msg_control))
        return false;
    call->number = plain_call;
    call->arguments[3] = call->arguments[2];
    call->arguments[4] = call->arguments[5] = 0;
    return skip_in_vector(thread, call, (uintptr_t)message.msg_iov, message.msg_iovlen);
}

/* A short read is usually no accident, and asking for more would block. The exceptions are devices
 * such as /dev/urandom, and streams that were told to wait for everything. */
static bool always_fills(pid_t thread, const struct call *call) {
    struct procfs_path link = procfs_descriptor(thread, (int)call->arguments[0]);
    if (call->number != SYS_recvfrom) {
        struct stat status;
        return stat(link.text, &status) == 0 && S_ISCHR(status.st_mode) &&
               major(status.st_rdev) == MEM_MAJOR;
    }
    char protocol[32] = "";
    return (call->arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           getxattr(link.text, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           (strncmp(protocol, "TCP", 3) == 0 || strcmp(protocol, "UNIX-STREAM") == 0);
}

static bool find_rest(pid_t thread, const struct call *call, struct call *rest) {
    if (call->result <= 0)
        return false;
    *rest = *call;
    switch (call->number) {
    case SYS_write:
    case SYS_sendto:
        return skip_in_buffer(rest, 1);
    case SYS_read:
    case SYS_recvfrom:
    case SYS_pread64: /* the devices that always fill have no position */
        return skip_in_buffer(rest, 1) && always_fills(thread, call);
    case SYS_readv:
    case SYS_preadv:
        rest->number = SYS_read;
        return always_fills(thread, call) &&
               skip_in_vector(thread, rest, call->arguments[1], call->arguments[2]);
    case SYS_recvmsg:
        return skip_in_message(thread, rest, SYS_recvfrom) && always_fills(thread, rest);
    case SYS_getrandom:
        return skip_in_buffer(rest, 0);
    case SYS_writev:
        rest->number = SYS_write;
        return skip_in_vector(thread, rest, call->arguments[1], call->arguments[2]);
    case SYS_sendmsg:
        return skip_in_message(thread, rest, SYS_sendto);
    case SYS_sendfile:
        rest->arguments[3] -= (uint64_t)call->result;
        return rest->arguments[3] > 0;
    case SYS_copy_file_range:
        rest->arguments[4] -= (uint64_t)call->result;
        return rest->arguments[4] > 0;
    default:
        return false;
    }
}

/* ---- Following a thread through the rest */

static struct transfer *find_transfer(const struct repairs *repairs, pid_t thread) {
    struct transfer *transfers = BUFFER_ITEMS(&repairs->transfers, struct transfer);
    for (size_t i = 0; i < BUFFER_COUNT(&repairs->transfers, struct transfer); i++)
        if (transfers[i].thread == thread)
            return &transfers[i];
    return NULL;
}

static void finish_transfer(struct repairs *repairs, struct transfer *transfer) {
    registers_return(transfer->thread, &transfer->call);
    repairs->transfers.size -= sizeof *transfer;
    memmove(transfer, repairs->transfers.data + repairs->transfers.size, sizeof *transfer);
}

/* Whether the signal would have woken the thread even if nobody traced it. */
static bool is_noticed(pid_t thread, int signal) {
    struct procfs_status status;
    return signal && !(procfs_status(thread, &status) && status.ignored & SIGNAL_BIT(signal));
}

static bool was_interrupted(const struct call *call) {
    return call->number >= 0 && call->result == -EINTR && call->number != SYS_close;
}

static void restart(pid_t thread, struct call call) {
    call.result = RESULT_RESTART_UNLESS_HANDLED;
    registers_return(thread, &call);
}

void repair_clear(struct repairs *repairs) {
    buffer_free(&repairs->transfers);
    repairs->restarts = 0;
}

void repair_at_wakeup(struct repairs *repairs, pid_t thread, const struct call *call, int signal,
                      bool is_expected) {
    struct transfer *transfer = find_transfer(repairs, thread);
    if (transfer) {
        if (is_noticed(thread, signal))
            finish_transfer(repairs, transfer);
        return;
    }
    /* These two come from the call itself, which would only raise them again. */
    if (call->number < 0 || signal == SIGPIPE || signal == SIGXFSZ)
        return;

    struct call next;
    if (was_interrupted(call) && !is_noticed(thread, signal)) {
        restart(thread, *call);
        repairs->restarts += signal != 0 || !is_expected;
    } else if (find_rest(thread, call, &next) && !is_noticed(thread, signal)) {
        struct transfer begun = {.thread = thread, .call = *call};
        MUST(buffer_append(&repairs->transfers, &begun, sizeof begun));
        registers_issue(thread, &next);
    }
}

bool repair_is_under_way(const struct repairs *repairs, pid_t thread) {
    return find_transfer(repairs, thread) != NULL;
}

/* Adds up the part that the thread is leaving, and returns whether another could succeed. */
static bool count_part(struct transfer *transfer) {
    struct call part;
    transfer->in_kernel = false;
    if (!registers_read(transfer->thread, &part))
        return false;
    transfer->call.result += MAX(part.result, 0);
    return part.result > 0 || part.result == RESULT_RESTART || part.result == -EINTR;
}

void repair_at_system_call(struct repairs *repairs, pid_t thread) {
    struct transfer *transfer = find_transfer(repairs, thread);
    struct call rest;
    if (!transfer)
        return;
    if (!transfer->in_kernel)
        transfer->in_kernel = true;
    else if (count_part(transfer) && find_rest(thread, &transfer->call, &rest))
        registers_issue(thread, &rest);
    else
        finish_transfer(repairs, transfer);
}

void repair_at_exit(struct repairs *repairs, pid_t thread) {
    struct transfer *transfer = find_transfer(repairs, thread);
    if (!transfer)
        return;
    if (transfer->in_kernel)
        count_part(transfer);
    finish_transfer(repairs, transfer);
}

void repair_at_parting(struct repairs *repairs, pid_t thread) {
    struct call call;
    repair_at_exit(repairs, thread);
    if (registers_read(thread, &call) && was_interrupted(&call))
        restart(thread, call);
}

/* ---- Exec */

/* It may instead have named a script, or a descriptor that the exec closed. */
static bool names_own_program(pid_t pid, uint64_t address) {
    char path[PATH_MAX] = "";
    for (size_t i = 0; i + 1 < sizeof path; i++)
        if (!tracee_read(pid, address + i, &path[i], 1) || !path[i])
            break;
    char location[PATH_MAX + 32];
    struct stat named;
    struct stat running;
    snprintf(location, sizeof location, "/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
    if (stat(location, &named) < 0)
        return false;
    return stat(procfs_path(pid, "exe").text, &running) == 0 && running.st_dev == named.st_dev &&
           running.st_ino == named.st_ino;
}

void repair_exec(pid_t pid) {
    /* A new program's stack holds argc, then argv and the environment, each ended by NULL. */
    struct call call;
    uint64_t count;
    uint64_t path = procfs_auxiliary(pid, AT_EXECFN);
    if (!path || !names_own_program(pid, path) || !registers_read(pid, &call) ||
        !tracee_read(pid, call.stack, &count, sizeof count))
        return;
    uint64_t arguments = call.stack + sizeof count;
    registers_exec(pid, path, arguments, arguments + (count + 1) * sizeof(uint64_t));
}
