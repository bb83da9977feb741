#include "agent/start/memcheck.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/bridge/bridge.h"
#include "agent/brief.h"
#include "agent/probes/heap/layout.h"
#include "agent/probes/heap/report.h"
#include "agent/start/environment.h"
#include "agent/start/probe.h"
#include "common/memory.h"

/* valgrind waits for a debugger at an error, not at the start. So that is where it is halted. */
static bool stops_at_error(const struct task *task) {
    return task->brief->spec->on_crash == WIRE__ON_CRASH__HOLD || task->entry.halted;
}

static void wrap_in_valgrind(const struct task *task, const char *folder,
                             struct buffer *arguments) {
    static const char words[] = "valgrind\0--tool=memcheck\0--quiet\0--trace-children=yes\0"
                                "--leak-check=full\0--show-leak-kinds=definite\0"
                                "--errors-for-leak-kinds=none\0--error-exitcode=99\0"
                                "--num-callers=24\0--xml=yes\0--log-file=/dev/null\0"
                                "--xml-file=%q{" REPORT_VARIABLE "}/%p.xml";
    struct buffer wrapped = {0};
    MUST(buffer_append(&wrapped, words, sizeof words) &&
         buffer_format(&wrapped, "--vgdb-prefix=%s" VGDB_PREFIX "%c", folder, 0) &&
         (!stops_at_error(task) || buffer_format(&wrapped, "--vgdb-error=1%c", 0)) &&
         buffer_format(&wrapped, "--%c", 0) &&
         buffer_append(&wrapped, arguments->data, arguments->size));
    buffer_free(arguments);
    *arguments = wrapped;
}

/* Checking must not be what takes a task past its memory limit: it gets an eighth of that. */
static void fit_memory_limit(const struct task *task, struct buffer *environment) {
    uint64_t blocks = task->needs.memory / 8 / (uint64_t)getpagesize();
    if (task->needs.memory == 0 || blocks >= HEAP_DEFAULT_BLOCKS ||
        environment_get(environment, HEAP_BLOCKS_VARIABLE))
        return;
    MUST(buffer_format(environment, HEAP_BLOCKS_VARIABLE "=%" PRIu64 "%c", blocks, 0));
}

bool memcheck_apply(const struct task *task, struct command *command, struct error *error) {
    Wire__Memcheck mode = task->brief->spec->memcheck;
    if (mode == WIRE__MEMCHECK__UNCHECKED)
        return true;
    char *folder = scratch_path(&task->agent->scratch, task->entry.assignment, "memcheck");
    environment_set(&command->environment, REPORT_VARIABLE, folder);
    if (mode == WIRE__MEMCHECK__VALGRIND)
        wrap_in_valgrind(task, folder, &command->arguments);
    free(folder);
    if (mode == WIRE__MEMCHECK__VALGRIND)
        return true;
    fit_memory_limit(task, &command->environment);
    return probe_preload(&command->environment, "heap", error);
}

void memcheck_brief_keeper(const struct task *task, const struct command *command,
                           Keeper__Start *start) {
    start->memcheck = task->brief->spec->memcheck;
    if (start->memcheck == WIRE__MEMCHECK__UNCHECKED)
        return;
    start->memcheck_folder = environment_get(&command->environment, REPORT_VARIABLE);
    if (start->memcheck == WIRE__MEMCHECK__VALGRIND) {
        start->holds_at_error = stops_at_error(task);
        start->halted = false;
        start->on_crash = WIRE__ON_CRASH__OFF;
    } else if (start->on_crash == WIRE__ON_CRASH__WATCH) {
        start->on_crash = WIRE__ON_CRASH__TRACE;
    }
}
