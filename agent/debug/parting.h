/* What is to become of a task once its debugger has let go of it. If nothing, it is halted again.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct parting {
    bool release; /* its user detached on purpose, so it runs on */
    int signal;   /* or its user ended it, and `thread` is still to be sent this */
    pid_t thread;
    int code; /* the signal's si_code as the debugger saw it, and for a fault its si_addr */
    uint64_t address;
};
