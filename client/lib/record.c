#include "client/lib/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/job.h"
#include "client/lib/sequel.h"
#include "client/lib/task.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

struct draft *record_draft(halter_job *job) {
    if (!job || job->draft)
        return draft_edit(job);
    struct draft *sequel = sequel_obtain(job);
    return sequel && !sequel->mistake.code ? sequel : NULL;
}

bool record_is_unsent(const halter_job *job, uint64_t id) {
    const struct draft *draft = job->draft ?: job->sequel;
    return draft && !draft->packed_spec.data &&
           id >= draft->first_id + draft->records_sent + draft->records_in_doubt &&
           id < draft->first_id + roster_count(&draft->roster);
}

static struct draft *find_draft(const halter_task *task) {
    return record_is_unsent(task->job, task->id) ? task->job->draft ?: task->job->sequel : NULL;
}

static struct draft *edit(const halter_task *task) {
    struct draft *draft = task ? find_draft(task) : NULL;
    return draft && !draft->mistake.code ? draft : NULL;
}

int record_outcome(const halter_task *task) {
    const struct draft *draft = task ? find_draft(task) : NULL;
    return draft ? draft->mistake.code : HALTER_INVALID;
}

halter_task *record_add(halter_job *job, const Wire__Record *record) {
    struct draft *draft = record_draft(job);
    if (!draft || (job->is_array && !draft_refuse_mixture(draft)))
        return NULL;
    size_t index = roster_count(&draft->roster);
    uint32_t id = draft->first_id + (uint32_t)index;
    if (!draft_check_size(draft, (uint64_t)id + 1) || !spec_check_record(record, &draft->mistake))
        return NULL;
    if (!roster_put(&draft->roster, index, record) ||
        (job->draft && !idset_add(&draft->ids, id, id))) {
        fail_memory(&draft->mistake);
        return NULL;
    }
    follow_expect_handles(job);
    job->counts[WIRE__STATE__WAITING] += job->draft != NULL;
    return task_obtain(job, id, &draft->mistake);
}

int record_amend(halter_task *task, const Wire__Record *more) {
    struct draft *draft = edit(task);
    if (draft && spec_check_record(more, &draft->mistake) &&
        !roster_put(&draft->roster, task->id - draft->first_id, more))
        fail_memory(&draft->mistake);
    return record_outcome(task);
}

halter_task *halter_job_add_command(halter_job *job, const char *const *arguments) {
    struct draft *draft = record_draft(job);
    struct buffer argz = {0};
    halter_task *task = NULL;
    if (draft && draft_join_arguments(draft, arguments, &argz)) {
        Wire__Record record = WIRE__RECORD__INIT;
        record.has_arguments = true;
        record.arguments = bytes_in(&argz);
        task = record_add(job, &record);
    }
    buffer_free(&argz);
    return task;
}

/* So that the handle can tell it before the farm has. */
static bool keep_text(struct draft *draft, char **kept, const char *text) {
    free(*kept);
    return (*kept = strdup(text)) || fail_memory(&draft->mistake);
}

halter_task *halter_job_add_input(halter_job *job, const char *input) {
    struct draft *draft = record_draft(job);
    if (!draft)
        return NULL;
    if (!input || (job->draft && draft->arguments.size == 0)) {
        fail(&draft->mistake, ERROR_INVALID,
             input ? "a task has an input, but the job has no command to give it to"
                   : "a task's input is missing");
        return NULL;
    }
    Wire__Record record = WIRE__RECORD__INIT;
    record.input = (char *)input;
    record.has_arguments = draft == job->sequel && draft->arguments.size > 0;
    record.arguments = bytes_in(&draft->arguments);
    halter_task *task = record_add(job, &record);
    return task && keep_text(draft, &task->label.input, input) ? task : NULL;
}

int halter_task_set_name(halter_task *task, const char *name) {
    struct draft *draft = edit(task);
    Wire__Record more = WIRE__RECORD__INIT;
    more.name = (char *)name;
    if (draft && (!name || !name[0]))
        fail(&draft->mistake, ERROR_INVALID, "a task's name is empty");
    else if (draft && record_amend(task, &more) == HALTER_OK)
        keep_text(draft, &task->label.name, name);
    return record_outcome(task);
}

int halter_task_set_cwd(halter_task *task, const char *directory) {
    struct draft *draft = edit(task);
    Wire__Record more = WIRE__RECORD__INIT;
    if (draft && (!directory || !directory[0]))
        fail(&draft->mistake, ERROR_INVALID, "a task's directory is empty");
    else if (draft && (more.directory = origin_resolve(&draft->origin, directory, &draft->mistake)))
        record_amend(task, &more);
    free(more.directory);
    return record_outcome(task);
}

/* An amendment replaces an argz, so one that is to grow starts as a copy of the task's own. */
static bool copy_argz(struct draft *draft, const halter_task *task,
                      ProtobufCBinaryData (*choose)(const Wire__Record *), struct buffer *argz) {
    Wire__Record *record = roster_unpack(&draft->roster, task->id - draft->first_id);
    bool copied = record && buffer_append(argz, choose(record).data, choose(record).len);
    codec_free(record);
    return copied || fail_memory(&draft->mistake);
}

static ProtobufCBinaryData overrides_of(const Wire__Record *record) {
    return record->overrides;
}

static ProtobufCBinaryData tags_of(const Wire__Record *record) {
    return record->needs ? record->needs->tags : (ProtobufCBinaryData){0};
}

int halter_task_set_env(halter_task *task, const char *name, const char *value) {
    struct draft *draft = edit(task);
    struct buffer overrides = {0};
    if (draft && copy_argz(draft, task, overrides_of, &overrides) &&
        draft_append_override(draft, name, value, &overrides)) {
        Wire__Record more = WIRE__RECORD__INIT;
        more.has_overrides = true;
        more.overrides = bytes_in(&overrides);
        record_amend(task, &more);
    }
    buffer_free(&overrides);
    return record_outcome(task);
}

static int amend_needs(halter_task *task, Wire__Needs needs) {
    needs.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&wire__needs__descriptor);
    Wire__Record more = WIRE__RECORD__INIT;
    more.needs = &needs;
    return record_amend(task, &more);
}

int halter_task_set_cpus(halter_task *task, unsigned cpus) {
    return amend_needs(task, (Wire__Needs){.has_cpus = true, .cpus = cpus});
}

int halter_task_set_memory(halter_task *task, uint64_t bytes) {
    struct draft *draft = edit(task);
    if (draft)
        terms_check_memory(bytes, &draft->mistake);
    return amend_needs(task, (Wire__Needs){.has_memory = true, .memory = bytes});
}

int halter_task_set_gpus(halter_task *task, unsigned gpus) {
    return amend_needs(task, (Wire__Needs){.has_gpus = true, .gpus = gpus});
}

int halter_task_set_exclusive(halter_task *task, bool exclusive) {
    return amend_needs(task, (Wire__Needs){.has_exclusive = true, .exclusive = exclusive});
}

int halter_task_require(halter_task *task, const char *tag) {
    struct draft *draft = edit(task);
    struct buffer tags = {0};
    if (draft && copy_argz(draft, task, tags_of, &tags) &&
        terms_add_tag(&tags, tag, &draft->mistake))
        amend_needs(task, (Wire__Needs){.has_tags = true, .tags = {tags.size, tags.data}});
    buffer_free(&tags);
    return record_outcome(task);
}

int halter_task_after(halter_task *task, uint32_t earlier) {
    struct draft *draft = edit(task);
    Wire__Record more = WIRE__RECORD__INIT;
    more.after = &earlier;
    more.n_after = 1;
    if (draft && earlier == task->id)
        fail(&draft->mistake, ERROR_INVALID, "task %" PRIu32 " cannot wait for itself", earlier);
    else if (draft && earlier > task->id && draft == task->job->sequel)
        fail(&draft->mistake, ERROR_INVALID,
             "a task that joins an open job can wait only for tasks that joined before it");
    return record_amend(task, &more);
}
