#include "agent/start/command.h"

#include <inttypes.h>

#include "agent/brief.h"
#include "agent/files/freight.h"
#include "agent/shim/seat.h"
#include "agent/start/environment.h"
#include "agent/start/probe.h"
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

/* Each language's runtime is asked, in its own way, not to sit on what is printed. A terminal would
 * do that too, but programs change what they write for one. */
static bool buffer_by_line(struct buffer *environment, struct error *error) {
    environment_set(environment, "PYTHONUNBUFFERED", "1");
    environment_set(environment, "GFORTRAN_UNBUFFERED_PRECONNECTED", "y");
    return probe_preload(environment, "lines", error);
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
    if (spec->line_buffered && !buffer_by_line(&command->environment, error))
        return false;
    if (task->agent->seat)
        seat_direct(task, command);
    else if (!spec_expand(record->has_arguments ? record->arguments : spec->arguments, input,
                          &command->arguments, error))
        return false;
    freight_direct(task, command);
    host_direct(task, command);
    return true;
}

void command_free(struct command *command) {
    buffer_free(&command->arguments);
    buffer_free(&command->environment);
}
