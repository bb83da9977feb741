#include "client/cli/show/postmortem.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/show/tail.h"

static void advise(const struct postmortem *postmortem, const char *purpose, const char *verb,
                   uint32_t task, const char *options) {
    char *command = command_suggest(postmortem->invocation, "%s %" PRIu64 ".%u%s", verb,
                                    postmortem->job, task, options);
    console_line(postmortem->descriptor, COLOUR_NONE, "  %s: %s", purpose, command);
    free(command);
}

bool postmortem_is_debuggable(halter_reason reason) {
    return reason != HALTER_REASON_START && reason != HALTER_REASON_LOST &&
           reason != HALTER_REASON_DEPENDENCY;
}

static void advise_debugging(const struct postmortem *postmortem, const halter_task *task,
                             const halter_group *group) {
    bool is_held = group ? group->held != NULL : halter_task_state(task) == HALTER_HELD;
    bool has_core = group && group->has_core;
    uint32_t id = group && (is_held || has_core) ? group->example : halter_task_id(task);
    advise(postmortem,
           is_held    ? "debug it where it is held"
           : has_core ? "debug its core"
                      : "debug it",
           "debug", id, "");
}

void postmortem_print(const struct postmortem *postmortem, halter_task *task,
                      const halter_diagnosis *diagnosis, const halter_group *group) {
    uint32_t id = halter_task_id(task);
    if (postmortem->with_tail)
        tail_print(postmortem->descriptor, task);
    if (diagnosis && !diagnosis_print(diagnosis, postmortem->descriptor, postmortem->length))
        advise(postmortem, "all of it", "explain", id, "");

    bool has_stack = diagnosis && diagnosis->stacks[0] && diagnosis->kind != HALTER_DIAGNOSIS_LEAKS;
    if (diagnosis && diagnosis->kind == HALTER_DIAGNOSIS_UNWATCHED && !diagnosis->unwatchable)
        advise(postmortem, "to catch its stack", "retry", id, " --on-crash trace");
    if (has_stack || (diagnosis && diagnosis->unwatchable) ||
        halter_task_state(task) == HALTER_HELD ||
        (postmortem->always_advises && halter_task_state(task) == HALTER_FAILED &&
         postmortem_is_debuggable(halter_task_reason(task))))
        advise_debugging(postmortem, task, group);
}

void postmortem_print_task(const struct postmortem *postmortem, halter_task *task,
                           const halter_group *group) {
    halter_error error;
    halter_diagnosis *diagnosis = halter_task_diagnose(task, &error);
    if (!diagnosis && error.code != HALTER_NOT_FOUND)
        console_line(postmortem->descriptor, COLOUR_NONE, "  its diagnosis cannot be read: %s",
                     error.message);
    postmortem_print(postmortem, task, diagnosis, group);
    halter_diagnosis_free(diagnosis);
}

void postmortem_announce_held(const struct invocation *invocation, uint64_t job, halter_task *task,
                              bool in_full) {
    struct postmortem postmortem = {.invocation = invocation,
                                    .job = job,
                                    .descriptor = STDERR_FILENO,
                                    .length = in_full ? DIAGNOSIS_USUAL : DIAGNOSIS_BRIEF};
    console_fail("task %" PRIu64 ".%u has crashed, and is held on agent %s", job,
                 halter_task_id(task), halter_task_agent(task));
    postmortem_print_task(&postmortem, task, NULL);
    if (in_full)
        advise(&postmortem, "or let it die", "release", halter_task_id(task), "");
}
