#include "client/lib/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/job.h"

/* Output that comes with results is only a shortcut. Past this much in one job's handles it is
 * dropped, and fetched if the program asks for it, unless it is smaller than a handle anyway. */
#define MAX_CARRIED (16 * MIB)

static halter_task *task_new(halter_job *job, uint32_t id) {
    halter_task *task = malloc(sizeof *task);
    if (task)
        *task = (halter_task){.job = job, .id = id, .status = WIRE__STATUS__INIT};
    if (task && job->is_array)
        snprintf(task->input, sizeof task->input, "%u", id);
    return task;
}

static void forget_outputs(halter_task *task) {
    for (size_t channel = 0; channel < OUTPUT_CHANNELS; channel++) {
        struct task_output *output = &task->outputs[channel];
        task->job->carried -= output->carried.size;
        buffer_free(&output->carried);
        output->size = 0;
    }
}

void task_destroy(halter_task *task) {
    if (!task)
        return;
    list_leave(&task->in_job);
    index_remove(&task->job->tasks_by_id, &task->id);
    forget_outputs(task);
    for (size_t channel = 0; channel < OUTPUT_CHANNELS; channel++)
        buffer_free(&task->outputs[channel].lent);
    free(task->status.debug_address);
    free(task->status.message);
    free(task->status.activity);
    free(task->agent);
    free(task->label.input);
    free(task->label.name);
    free(task->label.command);
    free(task->label.function);
    free(task->waits_for);
    free(task);
}

void halter_task_free(halter_task *task) {
    if (task && task->in_job.list)
        task_destroy(task);
}

halter_task *task_find(const halter_job *job, uint32_t id) {
    return INDEX_FIND(&job->tasks_by_id, id, halter_task, id);
}

halter_task *task_obtain(halter_job *job, uint32_t id, struct error *error) {
    halter_task *task = task_find(job, id);
    if (task)
        return task;
    task = task_new(job, id);
    if (!task || !index_add(&job->tasks_by_id, &task->id)) {
        free(task);
        fail_memory(error);
        return NULL;
    }
    list_append(&job->tasks, &task->in_job);
    return task;
}

/* Text that is as it was stays where it is, since the program may be holding it. */
static bool update_text(char **text, const char *value) {
    if (*text && value && strcmp(*text, value) == 0)
        return true;
    free(*text);
    *text = value ? strdup(value) : NULL;
    return *text || !value;
}

static void carry(halter_task *task, const Wire__Output *output) {
    struct buffer *carried = &task->outputs[output->channel].carried;
    size_t size = output->bytes.len;
    if (carried->data || size == 0 || size != output->size ||
        (task->job->carried + size > MAX_CARRIED && size > sizeof *task) ||
        !buffer_reserve(carried, size + 1))
        return;
    memcpy(carried->data, output->bytes.data, size);
    carried->data[size] = '\0';
    carried->size = size;
    task->job->carried += size;
}

static void update_outputs(halter_task *task, const Wire__Attempt *attempt) {
    for (size_t i = 0; i < attempt->n_outputs; i++) {
        const Wire__Output *output = attempt->outputs[i];
        if ((unsigned)output->channel >= OUTPUT_CHANNELS)
            continue;
        task->outputs[output->channel].size = output->size;
        if (state_has_ended(attempt->status->state))
            carry(task, output);
    }
}

static bool update(halter_task *task, const Wire__Attempt *attempt, struct error *error) {
    const Wire__Label *label = attempt->label;
    if (label && (!update_text(&task->label.input, label->input) ||
                  !update_text(&task->label.name, label->name) ||
                  !update_text(&task->label.function, label->function) ||
                  !update_text(&task->label.command, label->command)))
        return fail_memory(error);
    if (task->final && attempt->number > task->number)
        task_reopen(task);
    if (task->final) {
        if (attempt->final && attempt->number == task->number)
            update_outputs(task, attempt);
        return true;
    }
    task->has_progressed |=
        attempt->status->progress != task->status.progress ||
        strcmp(attempt->status->activity ?: "", task->status.activity ?: "") != 0;
    if (!update_text(&task->agent, attempt->agent) ||
        !update_text(&task->waits_for, attempt->waits_for) ||
        !update_text(&task->status.message, attempt->status->message) ||
        !update_text(&task->status.activity, attempt->status->activity) ||
        !update_text(&task->status.debug_address, attempt->status->debug_address))
        return fail_memory(error);
    Wire__Status status = *attempt->status;
    status.base = task->status.base;
    status.message = task->status.message;
    status.debug_address = task->status.debug_address;
    status.activity = task->status.activity;
    task->status = status;
    task->number = attempt->number;
    task->final = attempt->final;
    task->provisional = attempt->provisional;
    task->incomplete = attempt->incomplete;
    forget_outputs(task);
    update_outputs(task, attempt);
    return true;
}

halter_task *task_learn(halter_job *job, const Wire__Attempt *attempt, struct error *error) {
    halter_task *task = task_obtain(job, attempt->task, error);
    return task && update(task, attempt, error) ? task : NULL;
}

halter_task *task_snapshot(halter_job *job, const Wire__Attempt *attempt, struct error *error) {
    halter_task *task = task_new(job, attempt->task);
    if (task && update(task, attempt, error))
        return task;
    task_destroy(task);
    fail_memory(error);
    return NULL;
}

bool task_is_past(const halter_task *task, const Wire__Attempt *attempt) {
    if (attempt->final)
        return false;
    if (task->final || task->number != attempt->number)
        return task->number >= attempt->number;
    /* An attempt that was lost goes on if its agent returns in time. */
    return state_has_ended(task->status.state) && task->status.reason != WIRE__REASON__LOST &&
           !state_has_ended(attempt->status->state);
}

void task_drop(halter_task *task) {
    task->status.state = WIRE__STATE__CANCELLED;
    task->final = true;
}

void task_reopen(halter_task *task) {
    task->final = task->provisional = false;
    for (size_t channel = 0; channel < OUTPUT_CHANNELS; channel++)
        task->outputs[channel].lent_for_good = false;
}

uint32_t halter_task_id(const halter_task *task) {
    return (uint32_t)task->id;
}

const char *halter_task_input(const halter_task *task) {
    return task->job->is_array ? task->input : task->label.input;
}

const char *halter_task_name(const halter_task *task) {
    return task->label.name;
}

const char *halter_task_command(const halter_task *task) {
    return task->label.command;
}

const char *halter_task_waits_for(const halter_task *task) {
    return task->waits_for;
}

double halter_task_progress(const halter_task *task, const char **activity) {
    if (activity)
        *activity = task->status.activity;
    return task->status.progress < 0 ? -1 : task->status.progress / 100.0;
}

const char *halter_task_function(const halter_task *task) {
    return task->label.function;
}

halter_state halter_task_state(const halter_task *task) {
    bool waits = state_has_ended(task->status.state) && !task->final && !task->provisional;
    return waits ? HALTER_WAITING : (halter_state)task->status.state;
}

uint32_t halter_task_attempts(const halter_task *task) {
    return task->number;
}

halter_reason halter_task_reason(const halter_task *task) {
    return (halter_reason)task->status.reason;
}

const char *halter_task_message(const halter_task *task) {
    return task->status.message;
}

int halter_task_exit_code(const halter_task *task) {
    return task->status.exit_code;
}

int halter_task_signal(const halter_task *task) {
    return (int)task->status.signal;
}

const char *halter_task_agent(const halter_task *task) {
    return task->agent;
}

int halter_task_pid(const halter_task *task) {
    return (int)task->status.pid;
}

double halter_task_start_time(const halter_task *task) {
    return boundary_seconds(task->status.started);
}

double halter_task_end_time(const halter_task *task) {
    return boundary_seconds(task->status.ended);
}

double halter_task_user_time(const halter_task *task) {
    return boundary_seconds(task->status.user_time);
}

double halter_task_system_time(const halter_task *task) {
    return boundary_seconds(task->status.system_time);
}

uint64_t halter_task_peak_memory(const halter_task *task) {
    return task->status.peak_memory;
}

uint32_t halter_task_leftovers(const halter_task *task) {
    return task->status.leftovers;
}

bool halter_task_incomplete(const halter_task *task) {
    return task->incomplete;
}

halter_debugger halter_task_debugger(const halter_task *task) {
    return (halter_debugger)task->status.debugger;
}

const char *halter_task_debug_address(const halter_task *task) {
    return task->status.debug_address;
}

bool halter_task_debug_attached(const halter_task *task) {
    return task->status.attached;
}

uint64_t halter_task_output_size(const halter_task *task, halter_channel channel) {
    return (unsigned)channel <= HALTER_RESULT ? task->outputs[channel].size : 0;
}
