#include "proto/model/conflict.h"

#include <string.h>

#include "common/macros.h"

static bool fetches_by_input(const Wire__Cargo *cargo) {
    for (size_t i = 0; cargo && i < cargo->n_fetch; i++)
        if (memmem(cargo->fetch[i].data, cargo->fetch[i].len, "{}", 2))
            return true;
    return false;
}

bool conflict_check(const Wire__Spec *spec, bool has_calls, struct error *error) {
    bool is_gang = spec->ranks > 0;
    bool has_valgrind = spec->memcheck == WIRE__MEMCHECK__VALGRIND;
    bool wants_runtime =
        spec->debugger == WIRE__DEBUGGER__JAVA || spec->debugger == WIRE__DEBUGGER__PYTHON;
    const struct {
        bool one;
        bool other;
        const char *reason;
    } conflicts[] = {
        {is_gang, spec->array,
         "an MPI job cannot be an array: its tasks are its ranks (submit a job for each id)"},
        {is_gang, spec->open, "an MPI job cannot be open: all of its ranks start together"},
        {is_gang, spec->hosting != NULL, "an MPI job cannot make calls: its ranks run one command"},
        {is_gang, spec->records,
         "an MPI job cannot have a list of tasks, or tasks with options of their own: its ranks "
         "run one command (submit a job for each)"},
        {is_gang, spec->max_running > 0,
         "an MPI job cannot limit how many tasks run at once: all of its ranks do"},
        {is_gang, fetches_by_input(spec->cargo),
         "an MPI job cannot fetch by {}: its ranks have no input for that to stand for (write * "
         "there)"},
        {!is_gang, spec->oversubscribe, "only the ranks of an MPI job can oversubscribe"},
        {spec->array, spec->open, "an array has all its tasks at once, so it cannot be open"},
        {has_calls, spec->trace,
         "a function call cannot be traced, since many of them share a process (run the MPI "
         "program as a command)"},
        {has_calls, wants_runtime,
         "a function call cannot wait for a Java or Python debugger: it is compiled code (use gdb, "
         "or name no debugger)"},
        {has_valgrind, spec->profile,
         "a job cannot be profiled under valgrind, which runs a translation of the program and not "
         "its code (leave out --profile or --memcheck=valgrind)"},
        {has_valgrind, spec->on_crash == WIRE__ON_CRASH__DUMP,
         "a job cannot leave a core under valgrind, since that would be valgrind's own (use "
         "--on-crash hold, or plain --memcheck)"},
        {has_valgrind, wants_runtime,
         "a job cannot wait for a Java or Python debugger under valgrind, which stops only for gdb "
         "(use --debug=gdb, or plain --memcheck)"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (conflicts[i].one && conflicts[i].other)
            return fail(error, ERROR_INVALID, "%s", conflicts[i].reason);
    return true;
}
