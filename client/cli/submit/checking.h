/* The options --memcheck and --debug, and the names of debuggers. */
#pragma once

#include "client/cli/command.h"

bool checking_apply(halter_job *job, const struct job_options *options);

/* "gdb", "java", "python" or "valgrind"; NULL for HALTER_DEBUGGER_ANY. */
const char *checking_debugger_name(halter_debugger debugger);

/* How a client of the user's own reaches a task at this address, for free(). */
char *checking_connection_advice(halter_debugger debugger, const char *address);
