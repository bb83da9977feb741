#include "agent/halting/runtime.h"

#include <argz.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/bridge/bridge.h"
#include "agent/brief.h"
#include "agent/start/command.h"
#include "agent/start/environment.h"
#include "agent/start/probe.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"

enum {
    WORDS_SHOWN = 32, /* of the command: enough to get past any interpreter's options */
};

/* It outlasts its task, if need be, until its process has gone. */
struct inquiry {
    struct child child;
    struct runtime *runtime; /* NULL once that is freed */
    Wire__Debugger fallback;
    int answer;
};

static void take_answer(struct runtime *runtime, const struct inquiry *inquiry) {
    struct error answer = {0};
    bool answered = pread(inquiry->answer, answer.message, sizeof answer.message - 1, 0) > 0;
    long choice = strtol(answer.message, NULL, 10);
    runtime->inquiry = NULL;
    runtime->debugger = choice > 0 ? (Wire__Debugger)choice : inquiry->fallback;
    if (answered && choice == 0)
        runtime->refusal = must_copy(answer.message);
}

static void inquiry_ended(struct child *child, UNUSED int wait_status) {
    struct inquiry *inquiry = CONTAINER_OF(child, struct inquiry, child);
    if (inquiry->runtime)
        take_answer(inquiry->runtime, inquiry);
    file_close(&inquiry->answer);
    free(inquiry);
}

/* If it cannot be made, the choice is made at once. */
static void inquire(struct task *task, const struct command *command) {
    Wire__Debugger asked = task->brief->spec->debugger;
    char bridge[PATH_MAX];
    char number[16];
    snprintf(number, sizeof number, "%d", asked);
    const char *arguments[WORDS_SHOWN + 1] = {bridge, "choose", number, command->directory};
    const char *word = NULL;
    for (size_t i = 4; i < WORDS_SHOWN; i++)
        if (!(arguments[i] = word =
                  argz_next((char *)command->arguments.data, command->arguments.size, word)))
            break;

    struct inquiry *inquiry = task->runtime.inquiry = NEW(struct inquiry);
    *inquiry = (struct inquiry){.child.exited = inquiry_ended,
                                .runtime = &task->runtime,
                                .fallback = asked ?: WIRE__DEBUGGER__GDB,
                                .answer = memfd_create("answer", MFD_CLOEXEC)};
    int environment = memfd_create("environment", MFD_CLOEXEC);
    if (!file_write(environment, command->environment.data, command->environment.size) ||
        !process_sibling(bridge, BRIDGE_PROGRAM, NULL) ||
        !children_spawn(&task->agent->children, &inquiry->child, arguments,
                        (int[]){environment, inquiry->answer, -1}, 3, NULL))
        inquiry_ended(&inquiry->child, 0);
    file_close(&environment);
}

bool runtime_is_chosen(struct task *task, const struct command *command) {
    const Wire__Spec *spec = task->brief->spec;
    struct runtime *runtime = &task->runtime;
    if (runtime->debugger || runtime->inquiry)
        return !runtime->inquiry;
    if (!task->entry.halted || task->record->call || spec->memcheck == WIRE__MEMCHECK__VALGRIND)
        runtime->debugger = WIRE__DEBUGGER__GDB;
    else if (spec->debugger == WIRE__DEBUGGER__GDB || spec->debugger == WIRE__DEBUGGER__JAVA)
        runtime->debugger = spec->debugger;
    else
        inquire(task, command);
    return !runtime->inquiry;
}

bool runtime_apply(const struct task *task, struct command *command, struct error *error) {
    const struct runtime *runtime = &task->runtime;
    if (runtime->refusal)
        return fail(error, ERROR_NOT_FOUND, "%s", runtime->refusal);
    if (runtime->debugger == WIRE__DEBUGGER__GDB)
        return true;
    char *ticket = scratch_path(&task->agent->scratch, task->entry.assignment, "ticket");
    environment_set(&command->environment, TICKET_VARIABLE, ticket);
    free(ticket);
    if (runtime->debugger == WIRE__DEBUGGER__JAVA)
        return probe_preload(&command->environment, "java", error);
    char path[PATH_MAX];
    if (!probe_find(path, "python", error))
        return false;
    environment_prepend(&command->environment, "PYTHONPATH", path);
    return true;
}

Wire__Debugger runtime_debugger(const struct task *task) {
    if (task->brief->spec->memcheck == WIRE__MEMCHECK__VALGRIND)
        return WIRE__DEBUGGER__VGDB;
    return task->keeper ? WIRE__DEBUGGER__GDB : task->runtime.debugger;
}

void runtime_free(struct runtime *runtime) {
    if (runtime->inquiry) {
        runtime->inquiry->runtime = NULL;
        kill((pid_t)runtime->inquiry->child.pid, SIGKILL);
    }
    free(runtime->refusal);
}
