/* Which programs are watched, and why the others are not.
 *
 * Being traced must make no difference to a healthy program. So those that are known to mind are
 * left alone, and by default so is any that has no symbols: it is seldom the user's own. */
#pragma once

#include <sys/types.h>

#include "agent/keeper/launch/binary.h"
#include "agent/keeper/launch/program.h"
#include "wire.pb-c.h"

enum objection {
    OBJECTION_NONE,
    OBJECTION_OFF,
    OBJECTION_WRAPPER, /* a script, a shell or the like: its children are what matters */
    OBJECTION_STRIPPED,
    OBJECTION_FOREIGN,
    OBJECTION_PRIVILEGED,
    OBJECTION_TRACER,
    OBJECTION_LEAK_CHECKER,
    OBJECTION_FORBIDDEN, /* ptrace failed */
    OBJECTION_OVERRUN,   /* it was watched until that could no longer be hidden from it */
};

/* Whether every process is to be watched from its start. */
static inline bool objection_follows_forks(Wire__OnCrash mode) {
    return mode >= WIRE__ON_CRASH__TRACE;
}

/* Whether a program's whole purpose is to run another. */
bool objection_is_wrapper(const char *path);

/* To a process that is about to exec this file, with this argz as its environment. These two also
 * give the program's traits. */
enum objection objection_to_file(Wire__OnCrash mode, const struct program *program,
                                 ProtobufCBinaryData environment, struct traits *traits);

/* To the program that a process runs. */
enum objection objection_to_process(Wire__OnCrash mode, pid_t pid, struct traits *traits);

/* Whether --on-crash trace would overcome it. */
static inline bool objection_is_curable(enum objection objection) {
    return objection <= OBJECTION_STRIPPED || objection == OBJECTION_LEAK_CHECKER;
}

/* A clause, to follow "because". */
const char *objection_explain(enum objection objection);
