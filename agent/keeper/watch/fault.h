/* A signal of the kind that makes a crash, and where the thread was when it came. */
#pragma once

#include <signal.h>

#include "agent/keeper/watch/registers.h"

/* Of the faults that a thread has caught, the latest of each kind is remembered. */
enum fault_kind {
    FAULT_RAISED, /* by an instruction */
    FAULT_SENT,   /* as abort() does */
    FAULT_KINDS,
};

struct fault {
    siginfo_t signal; /* zeroed if there is none, and the thread is exiting */
    struct registers registers;
};

/* Those that dump core. */
static inline bool fault_is_signal(int signal) {
    return signal == SIGSEGV || signal == SIGABRT || signal == SIGFPE || signal == SIGBUS ||
           signal == SIGILL || signal == SIGTRAP || signal == SIGSYS || signal == SIGQUIT ||
           signal == SIGXCPU || signal == SIGXFSZ;
}

static inline enum fault_kind fault_kind(const struct fault *fault) {
    return fault->signal.si_code > 0 ? FAULT_RAISED : FAULT_SENT;
}

static inline bool fault_has_address(const struct fault *fault) {
    return fault_kind(fault) == FAULT_RAISED && fault->signal.si_code != SI_KERNEL;
}
