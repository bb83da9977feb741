/* Whether a crash that a debugger has put off comes again by itself. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* `code` is its si_code. A faulting instruction is run again, but a forbidden system call is
 * skipped, so its signal must be sent anew, like one that was sent the first time. */
static inline bool crash_recurs(int signal, int code) {
    return code > SI_USER && signal != SIGSYS;
}
