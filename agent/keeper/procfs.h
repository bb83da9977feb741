/* What /proc says about one process. It can vanish at any moment, so each of these can fail. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/buffer.h"

struct procfs_path {
    char text[64];
};

/* "/proc/PID/NAME", returned by value, to be used within one expression. */
struct procfs_path procfs_path(pid_t pid, const char *name);

/* Likewise, the link to what it has open as a descriptor. */
struct procfs_path procfs_descriptor(pid_t pid, int descriptor);

/* Replaces `contents` with /proc/PID/NAME, followed by a NUL that is not counted in the size. */
bool procfs_read(pid_t pid, const char *name, struct buffer *contents);

/* The path of the program that it runs, found without touching that file's own filesystem. */
bool procfs_program(pid_t pid, char path[PATH_MAX]);

/* The length of such a path, or a mapping's, without the mark of a file that has been deleted. */
size_t procfs_path_length(const char *path);

/* A value from its auxiliary vector, such as AT_ENTRY, or 0. */
uint64_t procfs_auxiliary(pid_t pid, uint64_t type);

/* In /proc/PID/stat, counting from the name. */
enum procfs_field {
    PROCFS_FLAGS = 7,
    PROCFS_FAULTS = 8,
    PROCFS_CHILDREN_FAULTS = 9,
    PROCFS_USER_TICKS = 12,
    PROCFS_SYSTEM_TICKS = 13,
    PROCFS_CHILDREN_USER_TICKS = 14,
    PROCFS_CHILDREN_SYSTEM_TICKS = 15,
    PROCFS_RESIDENT_PAGES = 22,
    PROCFS_START_STACK = 26,
};

/* Each takes what procfs_read has read, and gives 0 for what is not there. */
int64_t procfs_stat_field(const struct buffer *stat, enum procfs_field index);
uint64_t procfs_number_after(const struct buffer *text, const char *label);

/* The processor time in two fields together, and the resident memory. */
int64_t procfs_stat_time(const struct buffer *stat, enum procfs_field one, enum procfs_field other);
uint64_t procfs_stat_memory(const struct buffer *stat);

/* Of all its threads, and finer than stat has it. */
int64_t procfs_cpu_time(pid_t pid);

/* Whether it still runs the program of the process that forked it. */
bool procfs_has_yet_to_exec(pid_t pid);

/* Appends the pid_t of each of the process's threads. */
void procfs_threads(pid_t pid, struct buffer *threads);

/* Appends the pid_t of every process on the machine. */
void procfs_processes(struct buffer *pids);

/* The latest that the machine has given out. While that stays the same, nothing has forked. */
pid_t procfs_newest_pid(void);

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

struct procfs_status {
    char name[32];
    char state;    /* as ps shows it: R, S, T, t, Z... */
    pid_t process; /* that the thread belongs to */
    pid_t parent;
    pid_t tracer;
    unsigned threads;
    uint64_t pending; /* for whichever thread takes it */
    uint64_t caught;
    uint64_t ignored; /* by choice or by default */
};

/* Takes a process or a thread. */
bool procfs_status(pid_t pid, struct procfs_status *status);

/* Likewise, but it also fails for a process that has exited, and has yet to be reaped. */
bool procfs_living_status(pid_t pid, struct procfs_status *status);
