/* How an attempt went: the facts as they come in, and the Status that they add up to. */
#pragma once

#include <sys/resource.h>

#include "common/error.h"
#include "wire.pb-c.h"

/* Why the keeper ended it. One that is later in this list overrides an earlier. */
enum verdict {
    VERDICT_NONE,
    VERDICT_NOT_STARTED,
    VERDICT_OUTPUT_LIMIT,
    VERDICT_MEMORY_LIMIT,
    VERDICT_TIMEOUT,
    VERDICT_CANCELLED,
    VERDICT_LOST,
};

struct outcome {
    Wire__Status status;
    enum verdict verdict;
    struct error cause; /* of the verdict, unless its code is ERROR_NONE */
};

#define OUTCOME_INIT                                                                               \
    { .status = WIRE__STATUS__INIT }

/* `cause` may be NULL. */
void outcome_condemn(struct outcome *outcome, enum verdict verdict, const struct error *cause);

void outcome_not_started(struct outcome *outcome, const struct error *cause);

/* For the first process, for each that is reaped, and once all have been. */
void outcome_note_exit(struct outcome *outcome, int wait_status);
void outcome_note_usage(struct outcome *outcome, const struct rusage *usage);
void outcome_note_end(struct outcome *outcome);

/* For a child of the keeper's that was no part of a task. */
void outcome_discount(const struct rusage *usage);

/* Makes the status final. It then points into the outcome. */
void outcome_pronounce(struct outcome *outcome);
