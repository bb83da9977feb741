/* What tasks wrote, where they are, and what went wrong with them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/jobs/stacks.h"
#include "client/cli/listing.h"
#include "client/cli/show/diagnosis.h"
#include "client/cli/show/excerpt.h"
#include "client/cli/show/frames.h"
#include "client/cli/show/json.h"
#include "client/cli/show/outcome.h"
#include "client/lib/stream.h"
#include "client/lib/task.h"
#include "client/web/dashboard.h"
#include "client/web/server.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/model/state.h"
#include "usage.pb-c.h"

#define MOST_OUTPUT (4 * MIB)

enum {
    ATTEMPTS_LISTED = 20,
    GROUPS_LISTED = 50,
    OUTPUT_PATIENCE = 10000, /* milliseconds */
    USAGE_PATIENCE = 1000,
    LOOKS_APART = 1000,
};

/* Which frame of a diagnosis's main stack is to blame, and its line of source; or null. */
static json_t *culprit_json(const halter_diagnosis *diagnosis) {
    const halter_stack *stack = diagnosis_main_stack(diagnosis);
    const halter_frame *frame = stack ? frames_culprit(stack) : NULL;
    if (!frame)
        return json_null();
    int position = 0;
    while (stack->frames[position] != frame)
        position++;
    int main_stack = 0;
    while (diagnosis->stacks[main_stack] != stack)
        main_stack++;
    char *source = excerpt_read(frame);
    json_t *culprit = json_pack("{s:i, s:i, s:o}", "stack", main_stack, "frame", position, "source",
                                listing_json_text(source));
    free(source);
    return culprit;
}

/* What its processes have used so far; or null, if it has none or their agent does not say. */
static json_t *usage_json(halter_job *job, const halter_task *task) {
    struct buffer packed = {0};
    Wire__Usage *usage = NULL;
    if (halter_task_start_time(task) && !halter_task_end_time(task) &&
        stream_consult_agent(job, halter_task_id(task), WIRE__SUBJECT__KIND__USAGE,
                             (ProtobufCBinaryData){0}, &packed, KIB, USAGE_PATIENCE))
        usage = codec_unpack(&wire__usage__descriptor, packed.data, packed.size);
    buffer_free(&packed);
    if (!usage)
        return json_null();
    const struct field fields[] = {
        {"user_time", listing_json_real(usage->has_user_time, (double)usage->user_time / SECOND)},
        {"system_time",
         listing_json_real(usage->has_system_time, (double)usage->system_time / SECOND)},
        {"memory", json_integer((json_int_t)usage->memory)},
        {0},
    };
    codec_free(usage);
    return listing_json_object(fields);
}

static void set(json_t *object, const char *name, json_t *value) {
    MUST(json_object_set_new(object, name, value) == 0);
}

/* A handle on an attempt that was repeated says that its task is waiting, as it then was. */
static json_t *attempt_json(halter_job *job, const halter_task *task) {
    json_t *attempt = json_of_task(halter_job_id(job), task);
    set(attempt, "state", json_string(state_name(task->status.state)));
    return attempt;
}

static bool add_findings(json_t *dossier, halter_job *job, halter_task *task, halter_error *error) {
    halter_diagnosis *diagnosis = halter_task_diagnose(task, error);
    if (!diagnosis && error->code != HALTER_NOT_FOUND)
        return false;
    char *outcome = halter_task_reason(task) ? outcome_headline(halter_job_id(job), task) : NULL;
    set(dossier, "task", json_of_task(halter_job_id(job), task));
    set(dossier, "usage", usage_json(job, task));
    set(dossier, "outcome", listing_json_text(outcome));
    set(dossier, "diagnosis", diagnosis_json(diagnosis));
    set(dossier, "culprit", culprit_json(diagnosis));
    free(outcome);
    halter_diagnosis_free(diagnosis);
    return true;
}

/* An attempt that did not take place is left out. */
static bool add_attempt(json_t *dossier, halter_job *job, uint32_t id, uint32_t number,
                        bool is_chosen, halter_error *error) {
    char ids[16];
    snprintf(ids, sizeof ids, "%u", id);
    halter_list_options options = {.selection.ids = ids, .attempt = number};
    halter_listing *listing = halter_list_tasks(job, &options, error);
    halter_task *task = NULL;
    int code = listing ? halter_listing_next_task(listing, &task, error) : error->code;
    if (listing && code == HALTER_OK) {
        MUST(json_array_append_new(json_object_get(dossier, "attempts"), attempt_json(job, task)) ==
             0);
        if (is_chosen && add_findings(dossier, job, task, error))
            set(dossier, "task", attempt_json(job, task));
        else if (is_chosen)
            code = error->code;
    }
    halter_listing_free(listing);
    return code >= 0;
}

void dossier_get_task(struct exchange *exchange) {
    uint64_t chosen = 0;
    halter_task *task;
    if (!exchange_count(exchange, "attempt", UINT32_MAX, &chosen) ||
        !(task = exchange_task(exchange)))
        return;
    halter_job *job = exchange_job(exchange);
    uint32_t id = halter_task_id(task);
    uint32_t latest = halter_task_attempts(task);
    uint32_t oldest = latest - MIN(latest, ATTEMPTS_LISTED) + 1;
    json_t *dossier =
        json_pack("{s:s, s:[]}", "state", halter_state_name(halter_task_state(task)), "attempts");
    halter_error error;
    bool done = chosen || add_findings(dossier, job, task, &error);
    if (chosen && chosen < oldest)
        done = add_attempt(dossier, job, id, (uint32_t)chosen, true, &error);
    for (uint32_t number = oldest; done && number <= latest; number++)
        done = add_attempt(dossier, job, id, number, number == chosen, &error);

    if (!done)
        exchange_report(exchange, &error);
    else if (!json_object_get(dossier, "task"))
        exchange_fail(exchange, ERROR_NOT_FOUND, "task %" PRIu64 ".%u has had no attempt %" PRIu64,
                      halter_job_id(job), id, chosen);
    else
        exchange_reply(exchange, json_incref(dossier));
    json_decref(dossier);
}

static bool choose_channel(struct exchange *exchange, halter_channel *channel) {
    static const char *const names[] = {"stdout", "stderr", "log", "result"};
    const char *name = exchange_parameter(exchange, "channel") ?: "stdout";
    for (*channel = 0; *channel < COUNT_OF(names); ++*channel)
        if (strcmp(name, names[*channel]) == 0)
            return true;
    return exchange_fail(exchange, ERROR_INVALID, "'%s' is not stdout, stderr, log or result",
                         name);
}

void dossier_get_output(struct exchange *exchange) {
    halter_read_options options = {0};
    uint64_t attempt = 0;
    uint64_t size = MOST_OUTPUT;
    halter_task *task;
    if (!choose_channel(exchange, &options.channel) ||
        !exchange_count(exchange, "attempt", UINT32_MAX, &attempt) ||
        !exchange_count(exchange, "offset", INT64_MAX, &options.offset) ||
        !exchange_count(exchange, "size", MOST_OUTPUT, &size) || !(task = exchange_task(exchange)))
        return;
    options.attempt = (uint32_t)attempt;
    halter_error error;
    halter_stream *stream = halter_task_read(task, &options, &error);
    struct buffer bytes = {0};
    MUST(buffer_reserve(&bytes, size + 1));
    int64_t count = stream ? 1 : error.code;
    while (count > 0 && bytes.size < size) {
        count = halter_stream_read(stream, bytes.data + bytes.size, size - bytes.size,
                                   OUTPUT_PATIENCE, &error);
        bytes.size += (size_t)MAX(count, 0);
    }
    halter_stream_close(stream);
    if (count < 0)
        exchange_report(exchange, &error);
    else
        exchange_reply_bytes(exchange, "application/octet-stream", &bytes);
    buffer_free(&bytes);
}

void dossier_get_crashes(struct exchange *exchange) {
    halter_job *job = exchange_job(exchange);
    if (!job)
        return;
    halter_error error;
    halter_selection selection = {.states = 1U << HALTER_FAILED | 1U << HALTER_HELD |
                                            1U << HALTER_SUCCEEDED};
    halter_groups *groups = halter_job_groups(job, &selection, &error);
    if (!groups) {
        exchange_report(exchange, &error);
        return;
    }
    const struct invocation *invocation = server_invocation(exchange_server(exchange));
    json_t *listed = json_array();
    const halter_group *group;
    size_t count = 0;
    for (; (group = halter_groups_get(groups, count)); count++) {
        if (count >= GROUPS_LISTED)
            continue;
        json_t *object = json_of_group(invocation, halter_job_id(job), group);
        halter_task *example = halter_job_task(job, group->example, NULL);
        set(object, "culprit", culprit_json(group->diagnosis));
        set(object, "meaning", listing_json_text(diagnosis_meaning(group->diagnosis)));
        set(object, "task", example ? json_of_task(halter_job_id(job), example) : json_null());
        MUST(json_array_append_new(listed, object) == 0);
    }
    halter_groups_free(groups);
    exchange_reply(exchange, json_pack("{s:o, s:I}", "groups", listed, "count", (json_int_t)count));
}

/* As the command's, with what that would say on stderr. */
static json_t *explain_stacks(halter_job *job, const halter_stacks *stacks) {
    struct buffer complaint = {0};
    console_divert(&complaint);
    json_t *object = stacks_json(&(struct target){.job = job}, stacks);
    console_divert(NULL);
    set(object, "complaint", listing_json_text((const char *)complaint.data));
    buffer_free(&complaint);
    return object;
}

void dossier_get_stacks(struct exchange *exchange) {
    halter_job *job = exchange_job(exchange);
    if (!job)
        return;
    halter_error error;
    halter_stacks *stacks = halter_job_stacks(job, NULL, NULL, &error);
    if (stacks && exchange_parameter(exchange, "twice")) {
        halter_stacks *earlier = stacks;
        halter_job_wait(job, LOOKS_APART, NULL);
        stacks = halter_job_stacks(job, NULL, earlier, &error);
        halter_stacks_free(earlier);
    }
    if (stacks)
        exchange_reply(exchange, explain_stacks(job, stacks));
    else
        exchange_report(exchange, &error);
    halter_stacks_free(stacks);
}
