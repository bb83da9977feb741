/* halter output */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/show/outcome.h"
#include "client/cli/text.h"
#include "client/cli/transfer.h"
#include "common/file.h"
#include "common/macros.h"

enum {

    STATES_UNSTARTED = 1 << HALTER_WAITING | 1 << HALTER_CANCELLED, /* need have had no attempt */
    MOST_COUNTED = 1000, /* unfinished tasks, where they must be listed to be counted */
    POLL_MILLISECONDS = 100,
};

struct output {
    const struct invocation *invocation;
    halter_job *job;
    halter_selection selection; /* its states are never 0 */
    halter_channel channel;

    /* Where the task in hand goes: a file in the -o folder, or else stdout. */
    char path[PATH_MAX];
    int file;
    uint64_t written;

    uint64_t copied; /* tasks */
    uint64_t unfinished;
    bool more_unfinished; /* than were counted */
    uint64_t incomplete;
};

static bool report_file(const struct output *output) {
    struct error error;
    fail_errno(&error, "cannot write %s", output->path);
    return console_fail("%s", error.message);
}

static bool take(void *data, const char *bytes, size_t size) {
    struct output *output = data;
    output->written += size;
    if (output->file < 0)
        return console_write(STDOUT_FILENO, bytes, size);
    return file_write(output->file, bytes, size) || report_file(output);
}

/* Starts a task's output, or starts it afresh. */
static bool begin(struct output *output, uint32_t task) {
    static const char *const suffixes[] = {"stdout", "stderr", "log", "result"};
    output->written = 0;
    const char *folder = output->invocation->output_folder;
    if (!folder)
        return true;
    char name[64];
    snprintf(name, sizeof name, "%" PRIu64 ".%u.%s", halter_job_id(output->job), task,
             suffixes[output->channel]);
    struct error error;
    if (!file_join(output->path, folder, name, &error))
        return console_fail("%s", error.message);
    file_close(&output->file);
    output->file = open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    return output->file >= 0 || report_file(output);
}

/* A network file system may report a full disk no sooner than this. */
static bool end(struct output *output) {
    int file = output->file;
    output->file = -1;
    return file < 0 || close(file) == 0 || report_file(output);
}

static bool copy(struct output *output, halter_task *task) {
    output->copied += halter_task_attempts(task) > 0;
    output->incomplete += halter_task_incomplete(task);
    return halter_task_attempts(task) == 0 ||
           (begin(output, halter_task_id(task)) &&
            transfer_stored(task, output->channel, (struct receiver){take, output}) && end(output));
}

static halter_task *refresh(const struct output *output, uint32_t id) {
    halter_error error;
    halter_task *task;
    while (!(task = halter_job_task(output->job, id, &error)) && transfer_should_retry(&error))
        continue;
    return task;
}

/* An attempt that is listed as waiting did not decide its task, so there may be a later one. */
static bool copy_latest(struct output *output, halter_task *listed) {
    if (halter_task_state(listed) != HALTER_WAITING)
        return copy(output, listed);
    halter_task *task = refresh(output, halter_task_id(listed));
    bool done =
        task && (!(output->selection.states >> halter_task_state(task) & 1) || copy(output, task));
    halter_task_free(task);
    return done;
}

/* Between attempts there is no telling which to read next: a lost one can come back with its agent,
 * and the task can be cancelled before it has another. */
static bool is_in_doubt(const struct output *output, const halter_task *task) {
    const struct count *wanted = &output->invocation->attempt;
    if (halter_task_state(task) != HALTER_WAITING || halter_task_attempts(task) == 0)
        return false;
    return !wanted->given || (halter_task_attempts(task) == wanted->value &&
                              halter_task_reason(task) == HALTER_REASON_LOST);
}

/* The task, once it is no longer in doubt, or NULL. */
static halter_task *settle(const struct output *output, uint32_t id) {
    halter_task *task;
    while ((task = refresh(output, id)) && is_in_doubt(output, task)) {
        if (!console_flush())
            return NULL;
        poll(NULL, 0, POLL_MILLISECONDS);
    }
    return task;
}

/* The attempt that counts, or else the one that may come to. */
static uint32_t coming_attempt(const halter_task *task) {
    return MAX(halter_task_attempts(task), 1);
}

/* A file can be rewritten and a person can be told, but whatever reads a pipe would take the two
 * attempts for one. */
static bool may_start_over(const struct output *output, uint32_t task, uint32_t attempt) {
    uint64_t job = halter_job_id(output->job);
    if (output->written == 0 || output->file >= 0)
        return true;
    if (!console_is_terminal(STDOUT_FILENO))
        return console_fail("task %" PRIu64
                            ".%u is being run again, so what was printed of attempt "
                            "%u does not count; wait for the job, or use -o",
                            job, task, attempt);
    console_say("task %" PRIu64 ".%u is starting over: attempt %u does not count", job, task,
                attempt);
    return true;
}

/* A stream also ends when its attempt is lost, and a lost attempt can come back with its agent. */
static bool has_more(const struct output *output, const halter_task *task, uint32_t attempt) {
    halter_state state = halter_task_state(task);
    /* One that has just come back is not counted until its agent says how it is doing. */
    if (halter_task_attempts(task) < attempt)
        return state < HALTER_SUCCEEDED;
    bool under_way = state != HALTER_WAITING && state < HALTER_SUCCEEDED;
    return halter_task_attempts(task) == attempt &&
           (under_way || output->written < halter_task_output_size(task, output->channel));
}

/* These two return the task as it is afterwards, or NULL. */
static halter_task *follow_attempt(struct output *output, halter_task *task, uint32_t attempt) {
    if (halter_task_debug_address(task) && !halter_task_debug_attached(task))
        outcome_announce_halted(output->invocation, halter_job_id(output->job), task, false);
    if (!begin(output, halter_task_id(task)))
        return NULL;
    halter_read_options options = {.channel = output->channel, .attempt = attempt, .follow = true};
    do {
        options.offset = output->written;
        if (!transfer(task, &options, UINT64_MAX, (struct receiver){take, output}))
            return NULL;
        task = settle(output, halter_task_id(task));
    } while (task && has_more(output, task, attempt));
    return task;
}

static halter_task *follow_attempts(struct output *output, halter_task *task) {
    const struct count *wanted = &output->invocation->attempt;
    for (;;) {
        uint32_t attempt = wanted->given ? wanted->value : coming_attempt(task);
        if (halter_task_state(task) >= HALTER_SUCCEEDED && halter_task_attempts(task) < attempt)
            return task;
        task = follow_attempt(output, task, attempt);
        if (!task || wanted->given || coming_attempt(task) == attempt)
            return task;
        if (!may_start_over(output, halter_task_id(task), attempt))
            return NULL;
    }
}

static bool follow(struct output *output, halter_task *listed) {
    if (!output->invocation->attempt.given && halter_task_state(listed) >= HALTER_SUCCEEDED)
        return copy(output, listed);
    /* The listing is as old as the wait for the tasks before this one. */
    halter_task *task = settle(output, halter_task_id(listed));
    if (!task || !(task = follow_attempts(output, task)))
        return false;
    output->copied += halter_task_attempts(task) >= output->invocation->attempt.value;
    output->incomplete += !output->invocation->attempt.given && halter_task_incomplete(task);
    halter_task_free(task);
    return end(output);
}

static bool make_folder(const char *folder) {
    struct error error;
    return file_make_shared_folder(folder, &error) || console_fail("%s", error.message);
}

/* The job's own counts serve, unless only some of its ids are selected. */
static bool count_unfinished(struct output *output) {
    halter_list_options options = {.selection = output->selection};
    options.selection.states &= STATES_UNFINISHED;
    for (halter_state state = 0; state < HALTER_SUCCEEDED; state++)
        if (options.selection.states >> state & 1)
            output->unfinished += halter_job_count(output->job, state);
    if (output->unfinished == 0 || !options.selection.ids)
        return true;

    halter_error error;
    halter_listing *listing = halter_list_tasks(output->job, &options, &error);
    if (!listing)
        return command_report(&error);
    halter_task *task;
    int code;
    output->unfinished = 0;
    while ((code = halter_listing_next_task(listing, &task, &error)) == HALTER_OK &&
           output->unfinished < MOST_COUNTED)
        output->unfinished++;
    output->more_unfinished = code == HALTER_OK;
    halter_listing_free(listing);
    return code >= 0 || command_report(&error);
}

static bool copy_all(struct output *output) {
    const struct invocation *invocation = output->invocation;
    halter_list_options options = {.selection = output->selection, .with_output = true};
    bool (*handle)(struct output *, halter_task *) = copy;
    if (invocation->follow && halter_job_state(output->job) < HALTER_SUCCEEDED) {
        handle = follow;
    } else if (invocation->attempt.given) {
        options.attempt = invocation->attempt.value;
    } else if (options.selection.states & STATES_UNSTARTED) {
        /* Asking for first attempts leaves out the tasks, perhaps millions, that never started. */
        options.attempt = 1;
        options.selection.states |= 1U << HALTER_WAITING;
        handle = copy_latest;
    }
    halter_error error;
    halter_listing *listing = halter_list_tasks(output->job, &options, &error);
    bool done = listing ? !invocation->output_folder || make_folder(invocation->output_folder)
                        : command_report(&error);
    halter_task *task;
    for (int code;
         done && (code = halter_listing_next_task(listing, &task, &error)) != HALTER_END;) {
        if (code == HALTER_OK)
            done = handle(output, task);
        else
            done = invocation->follow ? transfer_should_retry(&error) : command_report(&error);
    }
    halter_listing_free(listing);
    return done;
}

static bool conclude(const struct output *output, const struct target *target) {
    const struct invocation *invocation = output->invocation;
    if (invocation->attempt.given && output->copied == 0)
        return console_fail(
            "no task of %s has had attempt %u; `halter tasks` counts their attempts",
            command_name_target(target).text, invocation->attempt.value);
    if (output->incomplete > 0)
        console_say("output may be missing from the end of %s",
                    text_count(output->incomplete, "lost attempt").text);
    if (output->unfinished > 0)
        console_say("%s%s may write more; --follow waits for it",
                    output->more_unfinished ? "over " : "",
                    text_count(output->unfinished, "unfinished task").text);
    return true;
}

int command_output(const struct invocation *invocation) {
    if (invocation->read_stderr + invocation->read_log + invocation->read_result > 1)
        return command_refuse(
            "--stderr, --log and --result each choose what to read: give only one");
    struct target target;
    if (!command_open_set(invocation, &target))
        return STATUS_ERROR;
    struct output output = {
        .invocation = invocation, .job = target.job, .selection = target.selection, .file = -1};
    if (output.selection.states == 0)
        output.selection.states = STATES_ALL;
    if (invocation->read_stderr || invocation->read_log)
        output.channel = invocation->read_log ? HALTER_LOG : HALTER_STDERR;
    if (invocation->read_result)
        output.channel = HALTER_RESULT;
    bool done = (invocation->follow || invocation->attempt.given || count_unfinished(&output)) &&
                copy_all(&output) && conclude(&output, &target);
    file_close(&output.file);
    command_close(&target);
    return done ? 0 : STATUS_ERROR;
}
