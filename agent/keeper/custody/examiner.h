/* Running halter-examiner, which reads stacks and writes cores. It is the keeper's child, so the
 * lease freezes it and a cancel kills it along with the task. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "common/error.h"
#include "examiner.pb-c.h"

/* Zeroed, it is idle. */
struct examiner {
    pid_t pid;
    int findings;
};

/* It inherits whichever descriptors are not set to close on exec. */
bool examiner_start(struct examiner *examiner, const Examiner__Request *request,
                    struct error *error);

/* Once it has been reaped. Free the result with codec_free. */
Examiner__Findings *examiner_finish(struct examiner *examiner, int wait_status,
                                    const struct rusage *usage, struct error *error);

/* Waits for it instead, and kills it at the deadline. */
Examiner__Findings *examiner_await(struct examiner *examiner, int64_t deadline,
                                   struct error *error);

/* Sleeps until some child or tracee has news. False at the deadline. */
bool examiner_doze(int64_t deadline);
