/* halter fetch, which halter run also does at its end. */
#include "client/cli/jobs/fetch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/interrupt.h"
#include "client/cli/text.h"
#include "common/macros.h"
#include "common/memory.h"

enum {

    MOST_TOLD = 5, /* notes of one kind */
};

/* A pattern that matched nothing. */
struct miss {
    char *pattern;
    uint32_t first_task;
    uint64_t tasks;
};

struct fetching {
    const char *folder;
    uint64_t job;
    uint32_t task; /* in hand */

    uint64_t stored; /* tasks that have an archive */
    uint64_t filled; /* and a file in it */
    uint32_t first_filled;
    uint64_t files;

    struct miss misses[MOST_TOLD];
    size_t miss_count;
    uint64_t other_misses;
    uint64_t omissions;
    uint64_t displaced;
};

static void count_miss(struct fetching *fetching, const char *pattern) {
    size_t i = 0;
    while (i < fetching->miss_count && strcmp(fetching->misses[i].pattern, pattern) != 0)
        i++;
    if (i == MOST_TOLD)
        fetching->other_misses++;
    else if (i < fetching->miss_count)
        fetching->misses[i].tasks++;
    else
        fetching->misses[fetching->miss_count++] =
            (struct miss){must_copy(pattern), fetching->task, 1};
}

static void take_note(void *data, halter_fetch_note kind, const char *text) {
    struct fetching *fetching = data;
    if (kind == HALTER_FETCH_UNMATCHED)
        count_miss(fetching, text);
    if (kind == HALTER_FETCH_OMITTED && fetching->omissions++ < MOST_TOLD)
        console_fail("task %" PRIu64 ".%u did not keep all of its files: %s", fetching->job,
                     fetching->task, text);
    if (kind == HALTER_FETCH_DISPLACED && fetching->displaced++ < MOST_TOLD)
        console_say("%s/%" PRIu64 ".%u held something else, which is now in %s", fetching->folder,
                    fetching->job, fetching->task, text);
}

static bool should_stop(UNUSED void *data) {
    return interrupt_is_pending();
}

static bool fetch_task(struct fetching *fetching, halter_task *task) {
    if (halter_task_state(task) < HALTER_SUCCEEDED || halter_task_fetch_size(task) == 0)
        return true;
    fetching->task = halter_task_id(task);
    fetching->stored++;
    halter_fetch_options options = {fetching->folder, take_note, should_stop, fetching};
    halter_error error;
    int64_t files = halter_task_fetch(task, &options, &error);
    if (files > 0 && fetching->filled++ == 0)
        fetching->first_filled = fetching->task;
    fetching->files += (uint64_t)MAX(files, 0);
    return files >= 0 || (!interrupt_is_pending() && command_report(&error));
}

static bool fetch_each(struct fetching *fetching, const struct target *target) {
    halter_list_options options = {.selection = target->selection, .with_output = true};
    if (options.selection.states == 0)
        options.selection.states = STATES_FINISHED;
    halter_error error;
    halter_listing *listing = halter_list_tasks(target->job, &options, &error);
    bool done = listing || command_report(&error);
    halter_task *task;
    for (int code; done && (code = halter_listing_next_task(listing, &task, &error)) != HALTER_END;)
        done = code == HALTER_OK ? fetch_task(fetching, task) : command_report(&error);
    halter_listing_free(listing);
    return done;
}

static void tell_misses(const struct fetching *fetching) {
    for (const struct miss *miss = fetching->misses; miss < fetching->misses + fetching->miss_count;
         miss++)
        console_say("--fetch '%s' matched nothing in task %" PRIu64 ".%u%s%s", miss->pattern,
                    fetching->job, miss->first_task, miss->tasks > 1 ? " and " : "",
                    miss->tasks > 1 ? text_count(miss->tasks - 1, "other").text : "");
    if (fetching->other_misses > 0)
        console_say("other patterns matched nothing %s",
                    text_count(fetching->other_misses, "time").text);
}

static void conclude(const struct fetching *fetching) {
    tell_misses(fetching);
    if (fetching->omissions > MOST_TOLD)
        console_fail("%s could not be kept either",
                     text_count(fetching->omissions - MOST_TOLD, "other file").text);
    if (fetching->displaced > MOST_TOLD)
        console_say("the same goes for %s",
                    text_count(fetching->displaced - MOST_TOLD, "other folder").text);
    if (fetching->filled == 1)
        console_say("fetched %s to %s/%" PRIu64 ".%u/", text_count(fetching->files, "file").text,
                    fetching->folder, fetching->job, fetching->first_filled);
    else if (fetching->filled > 1)
        console_say("fetched %s of %s to %s/%" PRIu64 ".*/",
                    text_count(fetching->files, "file").text,
                    text_count(fetching->filled, "task").text, fetching->folder, fetching->job);
}

/* Sets *stored to whether any of the tasks has anything to fetch. */
static bool fetch(const struct invocation *invocation, const struct target *target, bool *stored) {
    char *folder = must_copy(invocation->output_folder ?: ".");
    for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/';)
        folder[--end] = '\0';
    struct fetching fetching = {.folder = folder, .job = halter_job_id(target->job)};
    bool done = fetch_each(&fetching, target);
    conclude(&fetching);
    for (size_t i = 0; i < fetching.miss_count; i++)
        free(fetching.misses[i].pattern);
    free(folder);
    *stored = fetching.stored > 0;
    return done && fetching.omissions == 0;
}

/* Every task gave up, as a program does that cannot find its input. */
static bool may_lack_input(const struct job_options *options, halter_job *job) {
    const halter_task *first = halter_job_first_failure(job);
    return options->fetch.size > 0 && options->send.size == 0 && !options->cwd &&
           halter_job_count(job, HALTER_SUCCEEDED) == 0 && first &&
           halter_task_reason(first) == HALTER_REASON_EXIT;
}

bool fetch_after_run(const struct invocation *invocation, const struct target *target,
                     bool finished) {
    if (finished && may_lack_input(&invocation->job, target->job))
        console_say("with --fetch, a task starts in an empty folder: --send what it reads, or use "
                    "--cwd . to run it here");
    if (finished && fetch(invocation, target, &(bool){false}))
        return true;
    char *command = command_suggest(invocation, "fetch %" PRIu64, halter_job_id(target->job));
    console_say("the farm still has what its tasks kept: %s", command);
    free(command);
    return false;
}

int command_fetch(const struct invocation *invocation) {
    struct target target;
    if (!command_open_set(invocation, &target))
        return STATUS_ERROR;
    interrupt_catch();
    bool ended = halter_job_state(target.job) >= HALTER_SUCCEEDED;
    bool stored;
    bool done = fetch(invocation, &target, &stored);
    if (done && !stored && ended && !invocation->states)
        done = console_fail("%s has no files to fetch: they are kept only for tasks that started, "
                            "in a job that has --fetch",
                            command_name_target(&target).text);
    else if (done && !ended)
        console_say("job %" PRIu64 " has not ended, and a task's files are stored when it does",
                    halter_job_id(target.job));
    command_close(&target);
    return interrupt_is_pending() ? STATUS_CANCELLED : done ? 0 : STATUS_ERROR;
}
