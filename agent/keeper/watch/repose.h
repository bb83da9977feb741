/* What a thread is blocked in, as /proc tells without waking it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct repose {
    uint64_t stack;
    uint64_t instruction; /* 0 if it is running, or may not be looked at */
    bool is_dead;
    bool is_stopped;  /* by a signal, and not traced */
    bool is_deep;     /* it cannot be woken, as when it waits for a disk */
    bool is_delicate; /* that, or the program could notice if it were stopped */
};

struct repose repose_read(pid_t pid, pid_t thread);

struct blockage {
    long call; /* negative outside any */
    uint64_t first_argument;
    uint64_t stack;
    uint64_t instruction;
};

/* From a thread's "syscall" file, unless that says "running". */
struct blockage repose_parse(char *text);

/* Whether the thread could be woken in this call, and never know. */
bool repose_is_sturdy(pid_t thread, const struct blockage *blockage);
