#include "client/cli/show/debugger.h"

#include "common/memory.h"

const char *debugger_name(halter_debugger debugger) {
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

char *debugger_advice(halter_debugger debugger, const char *address) {
    switch (debugger) {
    case HALTER_DEBUGGER_JAVA:
        return must_format("jdb -attach %s", address);
    case HALTER_DEBUGGER_PYTHON:
        return must_format("debugpy's client (in VS Code, an attach configuration) at %s", address);
    default:
        return must_format("gdb -ex 'target remote %s'", address);
    }
}
