#include "agent/keeper/sampler/glimpse.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/repose.h"
#include "common/clock.h"
#include "common/macros.h"

#define FORBIDDEN "ptrace is forbidden, or the program is setuid (see `halter doctor`)"

#define EXITING 0x4 /* the kernel's PF_EXITING */

/* clang-format off */
static const long io_calls[] = {
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_readahead, SYS_getdents64,
    SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_pwritev2,
    SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_sendto, SYS_sendmsg, SYS_sendmmsg,
    SYS_sendfile, SYS_splice, SYS_copy_file_range, SYS_io_submit, SYS_io_getevents,
    SYS_io_uring_enter, SYS_fsync, SYS_fdatasync, SYS_sync, SYS_syncfs, SYS_sync_file_range,
    SYS_msync, SYS_openat, SYS_close, SYS_lseek, SYS_fstat, SYS_newfstatat, SYS_statx,
    SYS_truncate, SYS_ftruncate, SYS_fallocate, SYS_unlinkat, SYS_renameat2, SYS_mkdirat,
#ifdef SYS_open
    SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_unlink, SYS_rename, SYS_renameat,
    SYS_mkdir, SYS_rmdir,
#endif
};

/* Shells wait for their children in rt_sigsuspend, and a clone blocks if it is a vfork. */
static const long supervising_calls[] = {
    SYS_wait4, SYS_waitid, SYS_rt_sigsuspend, SYS_clone, SYS_clone3,
#ifdef SYS_vfork
    SYS_vfork,
#endif
};
/* clang-format on */

static bool is_among(long call, const long *calls, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (calls[i] == call)
            return true;
    return false;
}

static bool is_io(long call) {
    return is_among(call, io_calls, COUNT_OF(io_calls));
}

/* Such a thread has no program, and may not be looked at. */
static bool is_exiting(const struct strand *strand) {
    struct buffer text = {0};
    bool exits = !procfs_read((pid_t)strand->id, "stat", &text) ||
                 procfs_stat_field(&text, PROCFS_FLAGS) & EXITING;
    buffer_free(&text);
    return exits;
}

/* ---- Blocked threads */

/* The last of three figures. 0 on a kernel that does not count. */
static uint64_t count_runs(const struct strand *strand) {
    char text[96];
    const char *last =
        census_read(strand, STRAND_SCHEDULE, text, sizeof text) ? strrchr(text, ' ') : NULL;
    return last ? strtoull(last, NULL, 10) : 0;
}

/* Outside any call it is in a page fault, or has been stopped. */
static void judge_blocked(struct strand *strand, long call) {
    struct procfs_status status = {.state = 'S'};
    if (call < 0 || is_io(call))
        procfs_status((pid_t)strand->id, &status);
    strand->is_asleep = true;
    strand->is_busy = strchr("RDt", status.state) != NULL;
    strand->is_supervising = is_among(call, supervising_calls, COUNT_OF(supervising_calls));
    if (is_io(call) || status.state == 'D')
        strand->state = PROFILE__SLICE__STATE__IO;
    else
        strand->state =
            strand->is_busy ? PROFILE__SLICE__STATE__RUNNING : PROFILE__SLICE__STATE__WAITING;
}

static void see_blocked(struct strand *strand, struct blockage blockage) {
    struct foothold foothold = {
        .thread = (pid_t)strand->id, .stack = blockage.stack, .instruction = blockage.instruction};
    strand->is_dead = !foothold.instruction;
    if (strand->is_dead)
        return;
    if (!atlas_walk(&strand->subject->atlas, &foothold, &strand->stack))
        strand->runs = 0;
    judge_blocked(strand, blockage.call);
    if (!strand->subject->is_delicate && blockage.call >= 0 && !strand->is_busy)
        strand->subject->is_delicate = !repose_is_sturdy(foothold.thread, &blockage);
}

static const char *see_hidden(struct strand *strand) {
    struct procfs_status status;
    strand->is_dead = !procfs_status((pid_t)strand->id, &status) || strchr("ZX", status.state);
    if (strand->is_dead)
        return NULL;
    atlas_draw_blank(&strand->subject->atlas, &strand->stack);
    strand->is_asleep = strand->is_supervising = false;
    strand->is_busy = status.state == 'R';
    strand->state =
        strand->is_busy ? PROFILE__SLICE__STATE__RUNNING : PROFILE__SLICE__STATE__WAITING;
    return is_exiting(strand) ? NULL : FORBIDDEN;
}

/* ---- Running threads, by stopping them */

static bool may_lose_child(const struct census *census, const struct subject *subject) {
    LIST_EACH (child, &census->subjects, struct subject, in_census) {
        const struct strand *front = census_front(child);
        if (child->parent == (pid_t)subject->pid && front && !front->is_asleep)
            return true;
    }
    return clock_now() < subject->breeds_until;
}

/* The kernel keeps a SIGCHLD that it would have dropped, if the child's parent is traced. With that
 * thread stopped it wakes another, whose call may fail without a stop at which to repair it. */
static bool could_wake_others(const struct census *census, const struct subject *subject) {
    struct procfs_status status;
    return subject->strands.count > 1 && subject->is_delicate && may_lose_child(census, subject) &&
           procfs_status((pid_t)subject->pid, &status) && status.ignored & SIGNAL_BIT(SIGCHLD);
}

static const char *object(const struct census *census, const struct subject *subject,
                          bool is_traced) {
    if (could_wake_others(census, subject))
        return "a program with threads was starting child processes, and a stop could then have "
               "interrupted one of its system calls";
    if (is_traced)
        return NULL;
    if (census->tracers > 0)
        return objection_explain(OBJECTION_TRACER);
    if (subject->kind == BINARY_LEAK_CHECKED)
        return "the program has a sanitizer, whose leak check needs ptrace (use --on-crash trace)";
    if (subject->kind == BINARY_PLAIN)
        return NULL;
    return objection_explain(subject->kind == BINARY_PRIVILEGED ? OBJECTION_PRIVILEGED
                                                                : OBJECTION_FOREIGN);
}

static const char *stop(struct census *census, struct strand *strand, struct watch *watch) {
    struct subject *subject = strand->subject;
    bool is_traced = ward_find_thread(&watch->wards, (pid_t)strand->id) != NULL;
    const char *objection = object(census, subject, is_traced);
    strand->is_awaited =
        !objection && watch_interrupt(watch, (pid_t)subject->pid, (pid_t)strand->id);
    if (strand->is_awaited) {
        subject->seized = is_traced ? subject->seized : strand;
        return NULL;
    }
    atlas_draw_blank(&subject->atlas, &strand->stack);
    return is_exiting(strand) ? NULL : objection ?: FORBIDDEN;
}

/* ---- Running threads, by snapshots */

static uint64_t count_transfers(const struct strand *strand) {
    char text[256];
    struct buffer view = {.data = (uint8_t *)text};
    census_read(strand, STRAND_IO, text, sizeof text);
    view.size = strlen(text);
    return procfs_number_after(&view, "syscr:") + procfs_number_after(&view, "syscw:");
}

static void close_idle_shutters(struct census *census) {
    CENSUS_EACH (strand, census) {
        if (!strand->shutter.is_pressed)
            shutter_close(&strand->shutter);
    }
}

static enum shutter_outcome press(struct census *census, struct strand *strand) {
    enum shutter_outcome outcome = shutter_open(&strand->shutter, (pid_t)strand->id);
    if (outcome == SHUTTER_EXHAUSTED) {
        close_idle_shutters(census);
        outcome = shutter_open(&strand->shutter, (pid_t)strand->id);
    }
    if (outcome == SHUTTER_OPEN) {
        strand->transfers = count_transfers(strand);
        shutter_press(&strand->shutter);
    }
    return outcome;
}

/* Nothing says what the kernel was doing for it, but a read or a write is counted as it ends. */
uint64_t glimpse_collect(struct strand *strand) {
    struct snapshot snapshot;
    if (!shutter_collect(&strand->shutter, &snapshot))
        return 0;
    struct atlas *atlas = &strand->subject->atlas;
    struct foothold foothold = {.thread = (pid_t)strand->id,
                                .registers = &snapshot.registers,
                                .stack = snapshot.stack,
                                .top = {snapshot.size, snapshot.top}};
    bool was_in_io = snapshot.misses > 0 && count_transfers(strand) > strand->transfers;
    if (atlas_is_outdated(atlas))
        atlas_draw_blank(atlas, &strand->stack);
    else
        atlas_walk(atlas, &foothold, &strand->stack);
    if (was_in_io) {
        atlas_draw_kernel(&strand->stack);
        strand->state = PROFILE__SLICE__STATE__IO;
    }
    return 1 + snapshot.misses;
}

/* ---- Any thread */

static const char *see_running(struct census *census, struct strand *strand, struct watch *watch) {
    strand->state = PROFILE__SLICE__STATE__RUNNING;
    strand->is_asleep = strand->is_supervising = false;
    strand->is_busy = true;
    if (strand->subject->strands.count == 1) {
        const char *trouble = stop(census, strand, watch);
        return trouble && press(census, strand) != SHUTTER_OPEN ? trouble : NULL;
    }
    enum shutter_outcome outcome = press(census, strand);
    if (outcome != SHUTTER_EXHAUSTED)
        return outcome == SHUTTER_FORBIDDEN ? stop(census, strand, watch) : NULL;
    atlas_draw_blank(&strand->subject->atlas, &strand->stack);
    return "more threads were running than the limits on open files and locked memory allow for";
}

/* One that has been woken but has had no core yet is still in its call, and is left alone too. */
const char *glimpse_take(struct census *census, struct strand *strand, struct watch *watch) {
    char text[256];
    uint64_t runs = count_runs(strand);
    if (strand->is_asleep && runs > 0 && runs == strand->runs)
        return NULL;
    strand->runs = runs;
    bool is_seen = census_read(strand, STRAND_CALL, text, sizeof text);
    strand->is_dead = false;
    if (*text == 'r')
        return strand->shutter.is_pressed ? NULL : see_running(census, strand, watch);
    strand->shutter.is_pressed = false;
    if (!is_seen)
        return see_hidden(strand);
    see_blocked(strand, repose_parse(text));
    return NULL;
}

void glimpse_at_stop(struct census *census, struct strand *strand) {
    struct registers registers;
    struct foothold foothold = {.thread = (pid_t)strand->id, .registers = &registers};
    if (!registers_save(foothold.thread, &registers))
        return;
    long call = registers_call(&registers).number;
    if (call == SYS_execve || call == SYS_execveat)
        census_follow(census, strand);
    atlas_walk(&strand->subject->atlas, &foothold, &strand->stack);
    if (is_io(call))
        strand->state = PROFILE__SLICE__STATE__IO;
    else if (call == SYS_sched_yield)
        strand->state = PROFILE__SLICE__STATE__WAITING;
}
