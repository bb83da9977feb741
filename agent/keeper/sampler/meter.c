/* The kernel adds a process's totals to its parent's when it is reaped, and the last parent is the
 * keeper. So the tree's totals are those of the living, with those of the keeper's dead. */
#include "agent/keeper/sampler/meter.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/clock.h"
#include "common/macros.h"

static void add_transfers(struct meter *totals, pid_t pid, const char *name, int sign,
                          struct buffer *text) {
    if (!procfs_read(pid, name, text))
        return;
    totals->read += sign * (int64_t)procfs_number_after(text, "rchar:");
    totals->written += sign * (int64_t)procfs_number_after(text, "wchar:");
}

static void add_the_dead(struct meter *totals, struct buffer *text) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    totals->cpu_time += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
                        usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    char own[32];
    snprintf(own, sizeof own, "task/%d/io", getpid());
    add_transfers(totals, getpid(), "io", 1, text);
    totals->read += (int64_t)text->size;
    add_transfers(totals, getpid(), own, -1, text);
}

/* Returns its memory. */
static uint64_t add_process(struct meter *totals, const struct subject *subject,
                            struct buffer *text) {
    const struct strand *front = census_front(subject);
    pid_t pid = (pid_t)subject->pid;
    totals->cpu_time += procfs_cpu_time(pid);
    add_transfers(totals, pid, "io", 1, text);
    if (!procfs_read(front ? (pid_t)front->id : pid, "stat", text))
        return 0;
    totals->cpu_time +=
        procfs_stat_time(text, PROCFS_CHILDREN_USER_TICKS, PROCFS_CHILDREN_SYSTEM_TICKS);
    return procfs_stat_memory(text);
}

/* Parents come first, so a process that is reaped meanwhile is missed, and never counted twice. */
static uint64_t add_up(struct meter *totals, const struct census *census) {
    struct buffer text = {0};
    uint64_t memory = 0;
    *totals = (struct meter){0};
    add_the_dead(totals, &text);
    LIST_EACH (subject, &census->subjects, struct subject, in_census)
        memory += add_process(totals, subject, &text);
    buffer_free(&text);
    return memory;
}

void meter_reset(struct meter *meter, const struct census *census) {
    add_up(meter, census);
}

static int64_t advance(int64_t *total, int64_t now) {
    int64_t gain = MAX(now - *total, 0);
    *total += gain;
    return gain;
}

void meter_read(struct meter *meter, const struct census *census, Profile__Slice *slice) {
    struct meter now;
    slice->memory = add_up(&now, census) ?: slice->memory;
    slice->cpu_time += advance(&meter->cpu_time, now.cpu_time);
    slice->read += (uint64_t)advance(&meter->read, now.read);
    slice->written += (uint64_t)advance(&meter->written, now.written);
}
