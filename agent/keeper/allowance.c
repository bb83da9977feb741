#include "agent/keeper/allowance.h"

#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/quantity.h"

enum {
    REST_PER_WORK = 30 /* looking takes at most this fraction of a core */
};

/* What the kernel counts for a process anyway, and so can tell at once. */
struct counters {
    pid_t parent;
    uint64_t addresses;
    uint64_t own; /* pages that count, each in full even if it is shared */
    uint64_t anonymous;
    uint64_t files;
    uint64_t peak;
};

/* A process whose first thread has exited shows its memory only through the others. */
static pid_t read_status(pid_t pid, struct buffer *text) {
    if (!procfs_read(pid, "status", text))
        return 0;
    if (strstr((const char *)text->data, "\nVmSize:"))
        return pid;
    struct buffer threads = {0};
    procfs_threads(pid, &threads);
    pid_t thread = BUFFER_COUNT(&threads, pid_t) > 1 ? BUFFER_ITEMS(&threads, pid_t)[1] : 0;
    buffer_free(&threads);
    return thread && procfs_read(thread, "status", text) ? thread : 0;
}

/* Returns the thread by which to learn more, or 0 if the process is gone. */
static pid_t read_counters(pid_t pid, struct buffer *text, struct counters *counters) {
    if (!(pid = read_status(pid, text)))
        return 0;
    *counters = (struct counters){
        .parent = (pid_t)procfs_number_after(text, "\nPPid:"),
        .addresses = procfs_number_after(text, "\nVmSize:") * KIB,
        .anonymous =
            (procfs_number_after(text, "\nRssAnon:") + procfs_number_after(text, "\nVmSwap:")) *
            KIB,
        .files = procfs_number_after(text, "\nRssFile:") * KIB,
        .peak = procfs_number_after(text, "\nVmHWM:") * KIB,
    };
    counters->own = counters->anonymous + procfs_number_after(text, "\nRssShmem:") * KIB;
    return pid;
}

static uint64_t read_faults(pid_t pid, struct buffer *text) {
    return procfs_read(pid, "stat", text) ? (uint64_t)procfs_stat_field(text, PROCFS_FAULTS) : 0;
}

static bool condemn(const struct allowance *allowance, uint64_t used, struct outcome *outcome) {
    struct error cause;
    fail(&cause, ERROR_LIMIT, "it used %s of memory, and its limit is %s (use --memory)",
         quantity_size(used).text, quantity_size(allowance->limit).text);
    outcome_condemn(outcome, VERDICT_MEMORY_LIMIT, &cause);
    outcome->status.peak_memory = MAX(outcome->status.peak_memory, used);
    return false;
}

static bool is_spike(const struct allowance *allowance, uint64_t peak) {
    return peak > allowance->limit + allowance->mapped_files;
}

/* Fresh memory takes a fault for each page, where a mapped file takes one for many. */
static bool judge_spike(struct allowance *allowance, uint64_t peak, uint64_t faults,
                        struct outcome *outcome) {
    if (faults * (uint64_t)getpagesize() > allowance->limit)
        return condemn(allowance, peak - allowance->mapped_files, outcome);
    allowance->doubtful_peak = MAX(allowance->doubtful_peak, peak);
    return true;
}

/* Between vfork and exec, a child has its parent's very memory. Some containers forbid kcmp. */
static bool is_borrowing(pid_t pid, const struct counters *counters, struct buffer *text) {
    long order = syscall(SYS_kcmp, pid, counters->parent, KCMP_VM, 0, 0);
    struct counters parent;
    return order >= 0 ? order == 0
                      : read_counters(counters->parent, text, &parent) &&
                            parent.addresses == counters->addresses && parent.own == counters->own;
}

/* Each process's share of its pages. For this the kernel walks their page tables, which is slow. */
static uint64_t add_up_shares(struct buffer *text) {
    struct buffer pids = {0};
    tree_descendants(getpid(), &pids);
    uint64_t total = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&pids, pid_t); i++) {
        struct counters counters;
        pid_t pid = read_counters(BUFFER_ITEMS(&pids, pid_t)[i], text, &counters);
        if (!pid || is_borrowing(pid, &counters, text))
            continue;
        uint64_t share = counters.own;
        if (procfs_read(pid, "smaps_rollup", text))
            share = KIB *
                    (procfs_number_after(text, "\nPss:") + procfs_number_after(text, "\nSwapPss:") -
                     procfs_number_after(text, "\nPss_File:"));
        total += MIN(share, counters.own);
    }
    buffer_free(&pids);
    return total;
}

/* Shares change as processes come and go while they are being added up, so an excess counts only
 * if it is there a second time. */
static bool check_shares(const struct allowance *allowance, struct buffer *text,
                         struct outcome *outcome) {
    if (add_up_shares(text) <= allowance->limit)
        return true;
    uint64_t total = add_up_shares(text);
    return total <= allowance->limit || condemn(allowance, total, outcome);
}

static bool check_tree(struct allowance *allowance, struct outcome *outcome) {
    struct buffer pids = {0};
    struct buffer text = {0};
    tree_descendants(getpid(), &pids);
    uint64_t at_most = 0;
    bool within = true;
    for (size_t i = 0; within && i < BUFFER_COUNT(&pids, pid_t); i++) {
        pid_t pid = BUFFER_ITEMS(&pids, pid_t)[i];
        struct counters counters;
        if (!read_counters(pid, &text, &counters))
            continue;
        at_most += counters.own;
        allowance->mapped_files = MAX(allowance->mapped_files, counters.files);
        if (counters.anonymous > allowance->limit)
            within = condemn(allowance, counters.anonymous, outcome);
        else if (is_spike(allowance, counters.peak))
            within = judge_spike(allowance, counters.peak, read_faults(pid, &text), outcome);
    }
    within = within && (at_most <= allowance->limit || check_shares(allowance, &text, outcome));
    buffer_free(&pids);
    buffer_free(&text);
    return within;
}

bool allowance_look(struct allowance *allowance, int64_t now, struct outcome *outcome) {
    if (allowance->limit == 0 || now < allowance->next_look)
        return true;
    int64_t start = clock_cpu();
    bool within = check_tree(allowance, outcome);
    allowance->next_look = now + (clock_cpu() - start) * REST_PER_WORK;
    return within;
}

bool allowance_note_usage(struct allowance *allowance, const struct rusage *usage,
                          struct outcome *outcome) {
    uint64_t peak = (uint64_t)usage->ru_maxrss * KIB;
    return allowance->limit == 0 || !is_spike(allowance, peak) ||
           judge_spike(allowance, peak, (uint64_t)usage->ru_minflt, outcome);
}

const char *allowance_conclude(const struct allowance *allowance, struct outcome *outcome) {
    if (outcome->verdict != VERDICT_NONE || !is_spike(allowance, allowance->doubtful_peak))
        return NULL;
    fail(&outcome->cause, ERROR_LIMIT,
         "for a moment it had %s in memory, mapped files included, and its limit is %s",
         quantity_size(allowance->doubtful_peak).text, quantity_size(allowance->limit).text);
    return outcome->cause.message;
}
