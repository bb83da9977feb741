/* What `halter doctor` checks. Each check tries the thing itself, on this machine and as this user.
 */
#pragma once

#include "client/cli/command.h"
#include "common/error.h"

/* What a check has to say. */
struct finding {
    struct error said; /* its message, whether or not the check passed */
    const char *cure;  /* starts as the row's; NULL if the message has it */
    bool is_untried;   /* it does not apply here, and so cannot fail */
};

/* Says what was found, and passes. */
#define PASS(finding, ...) (fail(&(finding)->said, ERROR_NONE, __VA_ARGS__), true)

struct check {
    const char *name;
    const char *purpose;
    bool is_essential;
    bool (*passes)(const struct invocation *invocation, struct finding *finding);
    const char *cure;
};

/* Ends with a zeroed one. */
extern const struct check doctor_checks[];

/* Runs a program briefly, and returns whether it succeeded. `said` gets
 * what it printed on both streams, or else why it could not run. */
bool doctor_try(const char *const *arguments, struct error *said);
