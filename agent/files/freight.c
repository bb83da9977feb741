#include "agent/files/freight.h"

#include <stdlib.h>

#include "agent/brief.h"
#include "agent/files/harvest.h"
#include "agent/files/workspace.h"
#include "agent/start/command.h"
#include "agent/start/environment.h"
#include "agent/task.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/spec.h"

static const Wire__Cargo no_cargo = WIRE__CARGO__INIT;

static const Wire__Cargo *of_job(const struct task *task) {
    return task->brief->spec->cargo ?: &no_cargo;
}

static const Wire__Cargo *of_task(const struct task *task) {
    return task->record->cargo ?: &no_cargo;
}

static const char *own_directory(const struct task *task) {
    return task->record->directory ?: task->brief->spec->directory;
}

/* As harvest_new takes them. Returns how far they climb. */
static size_t list_patterns(const struct task *task, struct buffer *patterns) {
    const Wire__Cargo *cargos[] = {of_job(task), of_task(task)};
    struct spec_id id;
    const char *input = spec_input(task->brief->spec, task->record, task->entry.task, &id);
    size_t depth = 0;
    for (size_t i = 0; i < COUNT_OF(cargos); i++) {
        for (size_t j = 0; j < cargos[i]->n_fetch; j++) {
            MUST(cargo_expand_pattern(cargos[i]->fetch[j], NULL, patterns));
            size_t start = patterns->size;
            MUST(cargo_expand_pattern(cargos[i]->fetch[j], input, patterns));
            char *tidy = must_copy((char *)patterns->data + start);
            cargo_path_tidy(tidy);
            ProtobufCBinaryData path = bytes_of_text(tidy);
            size_t climb = cargo_path_climb(&path);
            depth = MAX(depth, climb);
            free(tidy);
        }
    }
    return depth;
}

static void make_workspace(struct task *task) {
    const struct brief *brief = task->brief;
    struct buffer patterns = {0};
    task->workspace =
        workspace_new(task->agent, own_directory(task), list_patterns(task, &patterns));
    buffer_free(&patterns);
    workspace_add(task->workspace, brief->spec->cargo, brief->job);
    workspace_add(task->workspace, task->record->cargo, 0);
    if (task->record->call && brief->spec->hosting)
        workspace_add(task->workspace, brief->spec->hosting->cargo, brief->job);
}

void freight_admit(struct task *task) {
    if (task->brief->spec && !task->record->call &&
        cargo_is_private(of_job(task), of_task(task), task->record->directory))
        make_workspace(task);
}

bool freight_is_ready(struct task *task) {
    if (task->flaw || task->brief->failure.code)
        return true;
    if (!task->workspace && task->record->call)
        make_workspace(task);
    struct error error;
    enum workspace_state state =
        task->workspace ? workspace_advance(task->workspace, task->entry.assignment, &error)
                        : WORKSPACE_READY;
    if (state == WORKSPACE_FAILED)
        task->flaw = must_copy(error.message);
    return state != WORKSPACE_PENDING;
}

void freight_direct(const struct task *task, struct command *command) {
    if (!task->workspace)
        return;
    command->directory = workspace_directory(task->workspace);
    if (environment_get(&command->environment, "PWD"))
        environment_set(&command->environment, "PWD", command->directory);
}

void freight_collect(struct task *task) {
    const struct workspace *workspace = task->workspace;
    Wire__Reason reason = task->entry.status.reason;
    if (reason == WIRE__REASON__START || reason == WIRE__REASON__LOST || !task->brief->spec ||
        task->outflows[WIRE__CHANNEL__FETCHED].shipment ||
        of_job(task)->n_fetch + of_task(task)->n_fetch == 0 ||
        (workspace && !workspace_root(workspace)))
        return;
    struct buffer patterns = {0};
    list_patterns(task, &patterns);
    shipment_begin(task, WIRE__CHANNEL__FETCHED,
                   harvest_new(workspace ? workspace_directory(workspace) : own_directory(task),
                               workspace ? workspace_root(workspace) : NULL, &patterns));
}
