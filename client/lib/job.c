#include "client/lib/job.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/record.h"
#include "client/lib/selection.h"
#include "client/lib/task.h"
#include "proto/model/codec.h"

halter_job *job_new(halter_client *client) {
    halter_job *job = calloc(1, sizeof *job);
    if (job)
        job->client = client;
    return job;
}

halter_job *job_from_summary(halter_client *client, const Wire__Job *summary, struct error *error) {
    halter_job *job = job_new(client);
    if (!job || !job_update(job, summary, error)) {
        job_destroy(job);
        fail_memory(error);
        return NULL;
    }
    job->id = summary->id;
    return job;
}

void job_destroy(halter_job *job) {
    if (!job)
        return;
    follow_stop(job);
    mailboxes_free(&job->mailboxes);
    draft_free(job->draft);
    luggage_free(&job->luggage);
    draft_free(job->sequel);
    LIST_EACH (task, &job->tasks, halter_task, in_job)
        task_destroy(task);
    free(job->name);
    free(job->command);
    buffer_free(&job->notes);
    buffer_free(&job->waits);
    codec_free(job->first_failure);
    free(job);
}

void halter_job_free(halter_job *job) {
    if (job && !job->is_listed)
        job_destroy(job);
}

/* Notes that are as they were stay where they are, since the program may be holding one. */
static bool update_notes(halter_job *job, struct buffer *kept, char *const *texts, size_t count) {
    struct buffer notes = {0};
    bool copied = true;
    for (size_t i = 0; copied && i < count; i++)
        copied = buffer_append_string(&notes, texts[i]);
    if (copied && (notes.size != kept->size ||
                   (notes.size > 0 && memcmp(notes.data, kept->data, notes.size) != 0))) {
        buffer_free(kept);
        *kept = notes;
        job->has_changed = true;
    } else {
        buffer_free(&notes);
    }
    return copied;
}

static bool update_first_failure(halter_job *job, const Wire__Attempt *attempt) {
    const Wire__Attempt *known = job->first_failure;
    if (attempt && known && attempt->task == known->task && attempt->number == known->number)
        return true;
    codec_free(job->first_failure);
    job->first_failure = NULL;
    struct buffer packed = {0};
    if (attempt && codec_pack(attempt, &packed))
        job->first_failure = codec_unpack(&wire__attempt__descriptor, packed.data, packed.size);
    buffer_free(&packed);
    return !attempt || job->first_failure;
}

static bool copy_once(char **text, const char *value) {
    if (!*text && value)
        *text = strdup(value);
    return *text || !value;
}

static bool check_not_replaced(const halter_job *job, struct error *error) {
    return !job->is_replaced ||
           fail(error, ERROR_NOT_FOUND,
                "job %ju is gone: the farm's store was rolled back, and another job has its number",
                (uintmax_t)job->id);
}

bool job_update(halter_job *job, const Wire__Job *summary, struct error *error) {
    job->is_replaced |= job->submitted != 0 && summary->submitted != job->submitted;
    if (!check_not_replaced(job, error))
        return false;
    for (size_t state = 0; state < STATE_COUNT; state++) {
        uint64_t count = state < summary->n_counts ? summary->counts[state] : 0;
        job->has_changed |= count != job->counts[state];
        job->counts[state] = count;
    }
    job->has_changed |= summary->state != job->state;
    job->state = summary->state;
    job->is_array = summary->array;
    job->is_open = summary->open;
    job->submitted = summary->submitted;
    job->ended = summary->ended;
    job->leftovers = summary->leftovers;
    return (copy_once(&job->name, summary->name) && copy_once(&job->command, summary->command) &&
            update_notes(job, &job->notes, summary->notes, summary->n_notes) &&
            update_notes(job, &job->waits, summary->waits, summary->n_waits) &&
            update_first_failure(job, summary->first_failure)) ||
           fail_memory(error);
}

bool job_refresh(halter_job *job, struct error *error) {
    Wire__Envelope *answer = request_call(
        job->client, &REQUEST(DESCRIBE_JOB, describe_job, job->id), NEED_HISTORY, error);
    bool done = answer && job_update(job, answer->reply->job, error);
    codec_free(answer);
    return done;
}

bool job_check_submitted(const halter_job *job, struct error *error) {
    const struct error *failure = &job->submit_failure;
    if (!job->draft)
        return check_not_replaced(job, error);
    if (failure->code != ERROR_NONE)
        return fail(error, failure->code, "%s", failure->message);
    return fail(error, ERROR_INVALID, "the job has not been submitted");
}

halter_job *halter_job_open(halter_client *client, uint64_t id, halter_error *error) {
    struct error failure;
    Wire__Envelope *answer =
        request_call(client, &REQUEST(DESCRIBE_JOB, describe_job, id), NEED_HISTORY, &failure);
    halter_job *job = answer ? job_from_summary(client, answer->reply->job, &failure) : NULL;
    codec_free(answer);
    if (!job)
        return boundary_null(error, &failure);
    follow_opened(job);
    return job;
}

static halter_task *task_from_page(halter_job *job, uint32_t id, const Wire__Page *page,
                                   struct error *error) {
    if (!job_update(job, page->job, error))
        return NULL;
    if (page->n_attempts == 0 || page->attempts[0]->task != id) {
        fail(error, ERROR_NOT_FOUND, "job %ju has no task %u", (uintmax_t)job->id, id);
        return NULL;
    }
    return task_learn(job, page->attempts[0], error);
}

halter_task *job_refresh_task(halter_job *job, uint32_t id, struct error *error) {
    struct selection selection;
    if (!selection_init_one(&selection, job, id, error))
        return NULL;
    Wire__ListTasks list = WIRE__LIST_TASKS__INIT;
    list.selection = &selection.wire;
    list.outputs = true;
    Wire__Envelope *answer =
        request_call(job->client, &REQUEST(LIST_TASKS, list_tasks, &list), NEED_HISTORY, error);
    selection_free(&selection);
    halter_task *task = answer ? task_from_page(job, id, answer->reply->page, error) : NULL;
    codec_free(answer);
    return task;
}

halter_task *halter_job_task(halter_job *job, uint32_t id, halter_error *error) {
    struct error failure;
    halter_task *task = record_is_unsent(job, id) ? task_obtain(job, id, &failure)
                                                  : job_refresh_task(job, id, &failure);
    return task ? task : boundary_null(error, &failure);
}

halter_task *halter_job_first_failure(halter_job *job) {
    return job->first_failure ? task_learn(job, job->first_failure, NULL) : NULL;
}

uint64_t halter_job_id(const halter_job *job) {
    return job->id;
}

const char *halter_job_name(const halter_job *job) {
    return job->name;
}

const char *halter_job_command(const halter_job *job) {
    return job->command ? job->command : "";
}

halter_state halter_job_state(const halter_job *job) {
    return (halter_state)job->state;
}

bool halter_job_is_array(const halter_job *job) {
    return job->is_array;
}

uint64_t halter_job_size(const halter_job *job) {
    uint64_t size = 0;
    for (size_t state = 0; state < STATE_COUNT; state++)
        size += job->counts[state];
    return size;
}

uint64_t halter_job_count(const halter_job *job, halter_state state) {
    return (unsigned)state < STATE_COUNT ? job->counts[state] : 0;
}

double halter_job_submit_time(const halter_job *job) {
    return boundary_seconds(job->submitted);
}

double halter_job_end_time(const halter_job *job) {
    return boundary_seconds(job->ended);
}

uint64_t halter_job_leftovers(const halter_job *job) {
    return job->leftovers;
}

static const char *note_at(const struct buffer *notes, size_t index) {
    const char *note = argz_next((const char *)notes->data, notes->size, NULL);
    for (; note && index > 0; index--)
        note = argz_next((const char *)notes->data, notes->size, note);
    return note;
}

const char *halter_job_note(const halter_job *job, size_t index) {
    return note_at(&job->notes, index);
}

const char *halter_job_waits_for(const halter_job *job, size_t index) {
    return note_at(&job->waits, index);
}
