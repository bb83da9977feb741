#include "client/cli/submit/checking.h"

#include <string.h>

#include "common/memory.h"

const char *checking_debugger_name(halter_debugger debugger) {
    switch (debugger) {
    case HALTER_DEBUGGER_JAVA:
        return "java";
    case HALTER_DEBUGGER_PYTHON:
        return "python";
    case HALTER_DEBUGGER_VALGRIND:
        return "valgrind";
    case HALTER_DEBUGGER_GDB:
        return "gdb";
    default:
        return NULL;
    }
}

char *checking_connection_advice(halter_debugger debugger, const char *address) {
    switch (debugger) {
    case HALTER_DEBUGGER_JAVA:
        return must_format("jdb -attach %s", address);
    case HALTER_DEBUGGER_PYTHON:
        return must_format("debugpy's client (in VS Code, an attach configuration) at %s", address);
    default:
        return must_format("gdb -ex 'target remote %s'", address);
    }
}

static bool apply_debugger(halter_job *job, const char *name) {
    for (halter_debugger known = HALTER_DEBUGGER_GDB; known <= HALTER_DEBUGGER_PYTHON; known++) {
        if (strcmp(name, checking_debugger_name(known)) == 0) {
            halter_job_set_debugger(job, known);
            return true;
        }
    }
    return console_fail("--debug: '%s' is not a debugger that Halter has: use gdb, java or python",
                        name);
}

static bool apply_memcheck(halter_job *job, const char *mode) {
    bool thorough = strcmp(mode, "valgrind") == 0;
    if (*mode && !thorough)
        return console_fail("--memcheck: '%s' is not a checker: give none, or valgrind", mode);
    halter_job_set_memcheck(job, thorough ? HALTER_MEMCHECK_VALGRIND : HALTER_MEMCHECK_GUARDS);
    return true;
}

bool checking_apply(halter_job *job, const struct job_options *options) {
    return (!options->debugger || !*options->debugger || apply_debugger(job, options->debugger)) &&
           (!options->memcheck || apply_memcheck(job, options->memcheck));
}
