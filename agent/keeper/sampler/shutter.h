/* Having the kernel copy a running thread's registers and stack, from a timer's interrupt. Nothing
 * is stopped, woken or traced.
 *
 * Without privilege the timer counts only when it finds the thread in its own code. So one that is
 * in the kernel is caught a little after it has come out, and is known by the ticks that missed. */
#pragma once

#include "agent/keeper/watch/registers.h"
#include "common/macros.h"

#define SHUTTER_STACK (30 * KIB)

/* Zeroed, it is closed. */
struct shutter {
    struct perf_event_mmap_page *ring;
    int event;
    bool is_wound;    /* the kernel has yet to take a snapshot that it was asked for */
    bool is_pressed;  /* and that is still wanted */
    uint64_t pressed; /* the thread's processor time then, in nanoseconds */
};

struct snapshot {
    struct registers registers;
    uint64_t misses; /* ticks that found the thread in the kernel */
    uint64_t stack;  /* the address of `top` */
    size_t size;
    uint8_t top[SHUTTER_STACK];
};

enum shutter_outcome {
    SHUTTER_OPEN,
    SHUTTER_FORBIDDEN,
    SHUTTER_EXHAUSTED, /* there are no descriptors left, or no memory that may be locked */
};

/* It may be open already. */
enum shutter_outcome shutter_open(struct shutter *shutter, pid_t thread);
void shutter_close(struct shutter *shutter);

/* A snapshot is taken once the thread has run for a moment. The keeper then gets SIGCHLD, as it
 * would for a stop. */
void shutter_press(struct shutter *shutter);

/* False if there is none yet. */
bool shutter_collect(struct shutter *shutter, struct snapshot *snapshot);
