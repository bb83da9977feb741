#include "agent/start/command.h"

#include <inttypes.h>

#include "agent/brief.h"
#include "agent/shim/seat.h"
#include "agent/start/buffering.h"
#include "agent/start/environment.h"
#include "common/memory.h"
#include "proto/model/spec.h"

static void add_identity(const struct task *task, const char *input, struct buffer *environment) {
    MUST(buffer_format(environment,
                       "HALTER_JOB=%" PRIu64 "%cHALTER_TASK=%" PRIu32 "%cHALTER_ATTEMPT=%" PRIu32
                       "%cHALTER_AGENT=%s%cHALTER_CPUS=%" PRIu32 "%c",
                       task->brief->job, 0, task->entry.task, 0, task->entry.attempt, 0,
                       task->agent->name, 0, MAX(task->entry.demand.cpus, task->needs.cpus), 0));
    MUST(!input || buffer_format(environment, "HALTER_INPUT=%s%c", input, 0));
}

/* Where there are GPUs, a task that has none must be told so, or it would see them all. But a farm
 * that was started on demand stands in for its submitter's shell, where a program needs no leave.
 */
static void add_environment(const struct task *task, struct buffer *environment) {
    const struct capacity *capacity = &task->agent->options->capacity;
    struct buffer gpus = {0};
    if (task->needs.gpus > 0 ||
        (capacity->gpu_names.size > 0 && !task->agent->options->on_demand)) {
        capacity_name_gpus(capacity, ledger_choose_gpus(&task->agent->ledger, &task->entry), &gpus);
        MUST(buffer_append(&gpus, "", 1));
    }
    environment_adapt(&task->brief->environment, task->brief->spec, task->record,
                      (const char *)gpus.data, environment);
    buffer_free(&gpus);
}

bool command_compose(struct command *command, const struct task *task, struct error *error) {
    const Wire__Spec *spec = task->brief->spec;
    const Wire__Record *record = task->record;
    *command = (struct command){.directory = record->directory ?: spec->directory};

    struct spec_id id;
    const char *input = spec_input(spec, record, task->entry.task, &id);
    add_environment(task, &command->environment);
    add_identity(task, input, &command->environment);
    rank_add_threads(task, &command->environment);
    if (spec->line_buffered && !buffering_by_line(&command->environment, error))
        return false;
    if (task->agent->seat)
        return seat_direct(task, command);
    return spec_expand(record->has_arguments ? record->arguments : spec->arguments, input,
                       &command->arguments, error);
}

void command_free(struct command *command) {
    buffer_free(&command->arguments);
    buffer_free(&command->environment);
}
