#include "coordinator/reply.h"

#include <argz.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "coordinator/supply.h"
#include "proto/model/codec.h"

#define PAGE_BYTES MIB

enum {
    PAGE_ATTEMPTS = 1000
};

void reply_init(struct reply *reply, struct session *session, uint64_t id) {
    *reply =
        (struct reply){.session = session, .server = session->server, .wire = WIRE__REPLY__INIT};
    reply->wire.id = id;
}

void reply_send(struct reply *reply, const struct error *failure) {
    Wire__Failure wire_failure;
    if (failure) {
        uint64_t id = reply->wire.id;
        wire_failure = codec_failure(failure);
        wire__reply__init(&reply->wire);
        reply->wire.id = id;
        reply->wire.failure = &wire_failure;
    } else if (reply->wire.page) {
        reply->wire.page->attempts = BUFFER_ITEMS(&reply->attempts, Wire__Attempt *);
        reply->wire.page->n_attempts = BUFFER_COUNT(&reply->attempts, void *);
    }
    if (!reply->deferred)
        session_send(reply->session, &ENVELOPE(REPLY, reply, &reply->wire));
    reply->wire.failure = NULL;
    arena_free(&reply->arena);
    buffer_free(&reply->attempts);
}

bool reply_is_full(const struct reply *reply) {
    return reply->arena.size >= PAGE_BYTES ||
           BUFFER_COUNT(&reply->attempts, void *) >= PAGE_ATTEMPTS;
}

struct outputs {
    struct reply *reply;
    Wire__Output *items[OUTPUT_CHANNELS];
    size_t count;
};

static void add_output(void *context, const Wire__Output *stored) {
    struct outputs *outputs = context;
    Wire__Output output = *stored;
    output.bytes.data = arena_copy(&outputs->reply->arena, stored->bytes.data, stored->bytes.len);
    if (outputs->count < OUTPUT_CHANNELS)
        outputs->items[outputs->count++] = REPLY_KEEP(outputs->reply, output);
}

struct labelling {
    struct reply *reply;
    Wire__Label *label;
};

static void keep_label(void *context, const Wire__Label *stored) {
    struct labelling *labelling = context;
    Wire__Label label = *stored;
    label.input = arena_text(&labelling->reply->arena, label.input);
    label.name = arena_text(&labelling->reply->arena, label.name);
    label.command = arena_text(&labelling->reply->arena, label.command);
    labelling->label = REPLY_KEEP(labelling->reply, label);
}

static Wire__Label *find_label(struct reply *reply, const struct attempt_row *row) {
    struct store *store = reply->server->store;
    struct labelling labelling = {.reply = reply};
    store_find_callee(store, row->job, row->task, &reply->callee);
    bool is_call = reply->callee.function[0];
    if (is_call && reply->unlabelled != row->job && !store_has_label_rows(store, row->job))
        reply->unlabelled = row->job;
    bool has_record = reply->callee.last != UINT32_MAX;
    if (is_call ? reply->unlabelled != row->job : has_record)
        store_visit_label(store, row->job, row->task, keep_label, &labelling);
    if (!is_call)
        return labelling.label;
    if (!labelling.label)
        keep_label(&labelling, &(Wire__Label)WIRE__LABEL__INIT);
    labelling.label->function = arena_text(&reply->arena, reply->callee.function);
    return labelling.label;
}

static Wire__Attempt *describe_attempt(struct reply *reply, const struct attempt_row *row,
                                       bool with_output) {
    Wire__Status status = row->status;
    status.message = arena_text(&reply->arena, status.message);
    status.activity = arena_text(&reply->arena, status.activity);
    status.debug_address = arena_text(&reply->arena, status.debug_address);

    /* If this one never took place, the task's output is that of the one before. */
    struct store *store = reply->server->store;
    bool took_place = attempt_took_place(row);
    Wire__Attempt attempt = WIRE__ATTEMPT__INIT;
    attempt.task = row->task;
    attempt.number = row->number - !took_place;
    attempt.final = row->final;
    attempt.has_provisional = attempt.provisional = row->stage == STAGE_DETAINED;
    attempt.status = REPLY_KEEP(reply, status);
    attempt.agent = took_place ? arena_text(&reply->arena, row->agent) : NULL;
    attempt.label = find_label(reply, row);
    attempt.incomplete = status.reason == WIRE__REASON__LOST;
    if (attempt.number > 0) {
        struct outputs outputs = {.reply = reply};
        uint64_t assignment =
            took_place ? row->assignment
                       : store_find_assignment(store, row->job, row->task, attempt.number);
        store_each_output(store, row->job, assignment, with_output, add_output, &outputs);
        attempt.outputs = REPLY_KEEP(reply, outputs.items);
        attempt.n_outputs = outputs.count;
    }
    return REPLY_KEEP(reply, attempt);
}

Wire__Status *reply_stranded_status(struct reply *reply, const struct job_row *job) {
    Wire__Status status = core_stranded_status(job, job->ended);
    char *message = status.message;
    status.message = arena_text(&reply->arena, message);
    free(message);
    return REPLY_KEEP(reply, status);
}

Wire__Attempt *reply_add_attempt(struct reply *reply, const struct attempt_row *row,
                                 bool with_output) {
    void *attempt = describe_attempt(reply, row, with_output);
    MUST(buffer_append(&reply->attempts, &attempt, sizeof attempt));
    return attempt;
}

static Wire__State job_state(const struct job_row *row) {
    const uint64_t *counts = row->counts;
    if (row->ended && (counts[WIRE__STATE__FAILED] || (row->truncated && row->blocker)))
        return WIRE__STATE__FAILED;
    if (row->ended)
        return job_has_succeeded(row) ? WIRE__STATE__SUCCEEDED : WIRE__STATE__CANCELLED;
    for (Wire__State state = WIRE__STATE__RUNNING; !state_has_ended(state); state++)
        if (counts[state])
            return state;
    /* Quick tasks are never seen running. */
    bool under_way = counts[WIRE__STATE__SUCCEEDED] || counts[WIRE__STATE__FAILED];
    return under_way ? WIRE__STATE__RUNNING : WIRE__STATE__WAITING;
}

static char **keep_sentences(struct reply *reply, struct buffer *text, size_t *count) {
    ProtobufCBinaryData argz = arena_adopt(&reply->arena, text);
    *count = argz_count((char *)argz.data, argz.len);
    char **sentences = arena_allocate(&reply->arena, (*count + 1) * sizeof(char *));
    argz_extract((char *)argz.data, argz.len, sentences);
    return sentences;
}

static void add_notes(struct reply *reply, const struct job_row *row, Wire__Job *job) {
    const struct server *server = reply->server;
    struct buffer text = {0};
    struct error obstacle;
    if (!row->ended && !server_accepts_changes(server, &obstacle))
        MUST(buffer_append_string(&text, obstacle.message));
    else if (!row->ended)
        core_explain(server->core, row->id, &text);
    bool waits = row->counts[WIRE__STATE__WAITING] > 0 && !server->settings->reader;
    if (waits)
        allocator_explain(server, row->id, &text);
    if (row->note)
        MUST(buffer_append_string(&text, row->note));
    core_explain_cutoff(row, &text);
    job->notes = keep_sentences(reply, &text, &job->n_notes);
    if (supply_explain(server, row->id, NULL, "waiting for ", &text))
        text.size++; /* to count the NUL */
    core_explain_waits(server->core, row->id, &text);
    if (waits)
        allocator_explain_waits(server, &text);
    job->waits = keep_sentences(reply, &text, &job->n_waits);
}

struct search {
    struct reply *reply;
    Wire__Job *job;
    uint64_t revision;
};

struct failure {
    struct reply *reply;
    uint32_t task;
    Wire__Attempt *attempt;
};

static bool take_failure(void *context, const struct attempt_row *row) {
    struct failure *failure = context;
    if (row->task == failure->task)
        failure->attempt = describe_attempt(failure->reply, row, false);
    return false;
}

static Wire__Attempt *describe_failure(struct reply *reply, const struct job_row *job) {
    uint32_t task = (uint32_t)job->first_failure;
    struct failure failure = {reply, task, NULL};
    store_each_attempt(reply->server->store, job->id, task, take_failure, &failure);
    if (failure.attempt)
        return failure.attempt;
    struct attempt_row row = {.job = job->id, .task = task, .number = 1, .final = true};
    row.status = *reply_stranded_status(reply, job);
    return describe_attempt(reply, &row, false);
}

Wire__Job *reply_job(struct reply *reply, const struct job_entry *entry) {
    const struct job_row *row = &entry->row;
    Wire__Job job = WIRE__JOB__INIT;
    job.id = row->id;
    job.name = arena_text(&reply->arena, entry->name);
    job.command = arena_text(&reply->arena, entry->command);
    job.state = job_state(row);
    job.counts = REPLY_KEEP(reply, row->counts);
    job.n_counts = STATE_COUNT;
    job.array = entry->array;
    job.submitted = row->submitted;
    job.ended = row->ended;
    job.has_open = job.open = row->open;
    job.leftovers = row->leftovers;
    add_notes(reply, row, &job);
    if (row->first_failure != NO_TASK)
        job.first_failure = describe_failure(reply, row);
    return REPLY_KEEP(reply, job);
}

static bool take_job(void *context, const struct job_entry *entry) {
    struct search *search = context;
    search->job = reply_job(search->reply, entry);
    search->revision = entry->row.revision;
    return false;
}

bool reply_fail_no_job(uint64_t id, struct error *error) {
    return fail(error, ERROR_NOT_FOUND, "there is no job %" PRIu64 " (`halter status` lists them)",
                id);
}

Wire__Job *reply_find_job(struct reply *reply, uint64_t id, uint64_t *revision,
                          struct error *error) {
    struct search search = {.reply = reply};
    store_each_job(reply->server->store, id, id, take_job, &search);
    if (!search.job)
        reply_fail_no_job(id, error);
    if (revision)
        *revision = search.revision;
    return search.job;
}

Wire__Page *reply_page(struct reply *reply, Wire__Job *job) {
    Wire__Page page = WIRE__PAGE__INIT;
    page.job = job;
    return reply->wire.page = REPLY_KEEP(reply, page);
}
