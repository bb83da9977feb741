/* Saving what a dying process had printed, and glibc's stdio had not yet written.
 *
 * The buffer is copied while the first of its threads is stopped on the way out. The hard part is
 * to repeat nothing: stdio marks a buffer empty only after writing it, and a busy process is most
 * likely to die in between. */
#pragma once

#include "agent/keeper/output/output.h"
#include "agent/keeper/watch/libc.h"
#include "agent/keeper/watch/registers.h"

/* Zeroed, it is ready. Addresses are the process's. */
struct rescue {
    bool attempted;
    struct buffer bytes;
    uint64_t address; /* of the first of them */

    struct libc_symbol stream;
    pid_t faulted; /* a thread that a fault of its own stopped, so not on its way out of write */

    uint64_t written_to; /* by the call in which a thread died */
    uint64_t
        perhaps_written_to; /* by one that a stop or a signal handler may never have returned to */
    bool perhaps_all_written; /* a thread died between two instructions of the C library */
};

void rescue_clear(struct rescue *rescue);

/* At each thread's exit by a signal. `pipe` is the keeper's end of the task's stdout, or -1. */
void rescue_at_death(struct rescue *rescue, pid_t thread, int pipe);

/* At every other stop, which may be the last that is seen of the thread if the process is killed
 * meanwhile. `call` is the one that it is in or leaving. */
void rescue_at_stop(struct rescue *rescue, pid_t thread, const struct call *call, int signal);

/* Before a thread is sent the signal that stopped it under a debugger. */
void rescue_at_resending(struct rescue *rescue, pid_t thread, int signal);

/* Appends to `bytes` whatever was saved and never reached `output`, which must have been given all
 * that the process sent through the pipe. */
void rescue_extract(const struct rescue *rescue, const struct output *output, struct buffer *bytes);

/* For a process that lives on: marks its buffer as written, and starts afresh. */
void rescue_acquit(struct rescue *rescue, pid_t thread);
