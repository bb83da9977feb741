/* The lock under which all of the tracer's state is kept. It is held for nanoseconds.
 *
 * An atomic exchange would be a fifth of what a call costs, and most programs call MPI from one
 * thread. So that thread takes the lock with plain stores, until a second one comes and pays to end
 * the privilege. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "agent/probes/trace/hints.h"

struct lock {
    atomic_bool is_shared;
    atomic_bool owner_is_in;
};

extern struct lock lock;
extern _Thread_local bool lock_is_own;

/* Gives the calling thread the privilege, if the kernel could take it away again. */
void lock_start(void);

APART void lock_take_shared(void);
void lock_release_shared(void);

static inline void lock_take(void) {
    if (lock_is_own) {
        atomic_store_explicit(&lock.owner_is_in, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        if (!atomic_load_explicit(&lock.is_shared, memory_order_acquire))
            return;
        atomic_store_explicit(&lock.owner_is_in, false, memory_order_release);
        lock_is_own = false;
    }
    lock_take_shared();
}

static inline void lock_release(void) {
    if (lock_is_own)
        atomic_store_explicit(&lock.owner_is_in, false, memory_order_release);
    else
        lock_release_shared();
}
