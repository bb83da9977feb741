/* The kinds of debugger, in words. */
#pragma once

#include "halter.h"

/* "gdb", "java", "python" or "valgrind"; NULL for HALTER_DEBUGGER_ANY. */
const char *debugger_name(halter_debugger debugger);

/* How a client of the user's own reaches a task at this address, for free(). */
char *debugger_advice(halter_debugger debugger, const char *address);
