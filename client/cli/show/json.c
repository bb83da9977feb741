#include "client/cli/show/json.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/listing.h"
#include "client/cli/show/debugger.h"
#include "client/cli/show/frames.h"
#include "client/cli/show/outcome.h"
#include "client/cli/show/postmortem.h"
#include "common/memory.h"

static json_t *sentences_json(const halter_job *job,
                              const char *(*sentence)(const halter_job *, size_t)) {
    json_t *sentences = json_array();
    for (size_t i = 0; sentence(job, i); i++)
        MUST(json_array_append_new(sentences, listing_json_text(sentence(job, i))) == 0);
    return sentences;
}

json_t *json_of_job(const halter_job *job) {
    json_t *counts = json_object();
    for (halter_state state = 0; state < HALTER_STATE_COUNT; state++)
        MUST(json_object_set_new(counts, halter_state_name(state),
                                 json_integer((json_int_t)halter_job_count(job, state))) == 0);
    const struct field fields[] = {
        {"id", json_integer((json_int_t)halter_job_id(job))},
        {"name", listing_json_text(halter_job_name(job))},
        {"state", json_string(halter_state_name(halter_job_state(job)))},
        {"command", listing_json_text(halter_job_command(job))},
        {"tasks", json_integer((json_int_t)halter_job_size(job))},
        {"counts", counts},
        {"submit_time", json_real(halter_job_submit_time(job))},
        {"end_time", listing_json_real(halter_job_end_time(job) > 0, halter_job_end_time(job))},
        {"leftovers", json_integer((json_int_t)halter_job_leftovers(job))},
        {"open", json_boolean(halter_job_is_open(job))},
        {"notes", sentences_json(job, halter_job_note)},
        {"waits_for", sentences_json(job, halter_job_waits_for)},
        {0},
    };
    return listing_json_object(fields);
}

static json_t *debug_json(const halter_task *task) {
    const char *address = halter_task_debug_address(task);
    bool attached = halter_task_debug_attached(task);
    if (!address && !attached)
        return json_null();
    return json_pack("{s:o, s:b}", "address", listing_json_text(address), "attached", attached);
}

json_t *json_of_task(uint64_t job, const halter_task *task) {
    int exit_code = halter_task_exit_code(task);
    int signal = halter_task_signal(task);
    double started = halter_task_start_time(task);
    double ended = halter_task_end_time(task);
    bool measured = outcome_is_measured(task);
    const char *activity;
    double progress = halter_task_progress(task, &activity);
    const struct field fields[] = {
        {"job", json_integer((json_int_t)job)},
        {"id", json_integer(halter_task_id(task))},
        {"state", json_string(halter_state_name(halter_task_state(task)))},
        {"reason", listing_json_text(halter_reason_name(halter_task_reason(task)))},
        {"exit_code", listing_json_integer(exit_code >= 0, exit_code)},
        {"signal", listing_json_signal(signal)},
        {"message", listing_json_text(halter_task_message(task))},
        {"input", listing_json_text(halter_task_input(task))},
        {"name", listing_json_text(halter_task_name(task))},
        {"command", listing_json_text(halter_task_command(task))},
        {"waits_for", listing_json_text(halter_task_waits_for(task))},
        {"progress", listing_json_real(progress >= 0, progress)},
        {"activity", listing_json_text(activity)},
        {"function", listing_json_text(halter_task_function(task))},
        {"agent", listing_json_text(halter_task_agent(task))},
        {"pid", listing_json_integer(halter_task_pid(task) > 0, halter_task_pid(task))},
        {"attempts", json_integer(halter_task_attempts(task))},
        {"debug", debug_json(task)},
        {"debugger", listing_json_text(debugger_name(halter_task_debugger(task)))},
        {"start_time", listing_json_real(started > 0, started)},
        {"end_time", listing_json_real(ended > 0, ended)},
        {"user_time", listing_json_real(measured, halter_task_user_time(task))},
        {"system_time", listing_json_real(measured, halter_task_system_time(task))},
        {"peak_memory", listing_json_integer(measured, (json_int_t)halter_task_peak_memory(task))},
        {"stdout_size", json_integer((json_int_t)halter_task_output_size(task, HALTER_STDOUT))},
        {"stderr_size", json_integer((json_int_t)halter_task_output_size(task, HALTER_STDERR))},
        {"log_size", json_integer((json_int_t)halter_task_output_size(task, HALTER_LOG))},
        {"result_size", json_integer((json_int_t)halter_task_output_size(task, HALTER_RESULT))},
        {"incomplete", json_boolean(halter_task_incomplete(task))},
        {"leftovers", json_integer(halter_task_leftovers(task))},
        {0},
    };
    return listing_json_object(fields);
}

json_t *json_of_agent(const halter_agent_info *agent) {
    const struct field fields[] = {
        {"name", listing_json_text(agent->name)},
        {"host", listing_json_text(agent->host)},
        {"pid", json_integer(agent->pid)},
        {"slots", json_integer(agent->slots)},
        {"busy", json_integer(agent->busy)},
        {"memory", json_integer((json_int_t)agent->memory)},
        {"busy_memory", json_integer((json_int_t)agent->busy_memory)},
        {"gpus", json_integer(agent->gpus)},
        {"busy_gpus", json_integer(agent->busy_gpus)},
        {"tags", listing_json_texts(agent->tags)},
        {"debug", json_boolean(agent->debug)},
        {"connected", json_boolean(agent->connected)},
        {"draining", json_boolean(agent->draining)},
        {"trouble", listing_json_text(agent->trouble)},
        {0},
    };
    return listing_json_object(fields);
}

json_t *json_of_group(const struct invocation *invocation, uint64_t job,
                      const halter_group *group) {
    const halter_diagnosis *diagnosis = group->diagnosis;
    bool is_fault = diagnosis && diagnosis->kind != HALTER_DIAGNOSIS_TIMEOUT && diagnosis->signal;
    int signal = is_fault ? diagnosis->signal : group->signal;
    char *debug = command_suggest(invocation, "debug %" PRIu64 ".%u", job, group->example);
    const struct field fields[] = {
        {"job", json_integer((json_int_t)job)},
        {"tasks", json_string(group->tasks)},
        {"count", json_integer((json_int_t)group->count)},
        {"state", json_string(halter_state_name(group->state))},
        {"held", listing_json_text(group->held)},
        {"reason", listing_json_text(halter_reason_name(group->reason))},
        {"exit_code", listing_json_integer(group->exit_code >= 0, group->exit_code)},
        {"signal", listing_json_signal(signal)},
        {"kind", listing_json_text(diagnosis ? diagnosis_kind_name(diagnosis->kind) : NULL)},
        {"detail", listing_json_text(diagnosis ? diagnosis->detail : NULL)},
        {"example", json_integer(group->example)},
        {"debug", listing_json_text(postmortem_is_debuggable(group->reason) ? debug : NULL)},
        {"frames", frames_json(diagnosis_main_stack(diagnosis))},
        {0},
    };
    free(debug);
    return listing_json_object(fields);
}
