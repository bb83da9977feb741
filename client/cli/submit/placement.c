#include "client/cli/submit/placement.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/quantity.h"

static bool set_priority(halter_job *job, const char *text) {
    uint64_t size;
    if (!quantity_parse_count(text + (*text == '-' || *text == '+'), INT_MAX, &size, NULL))
        return console_fail("--priority: '%s' is not a whole number, such as 10 or -1", text);
    halter_job_set_priority(job, *text == '-' ? -(int)size : (int)size);
    return true;
}

static bool find_job(halter_client *client, const char *name, uint64_t *id) {
    if (strcmp(name, "last") != 0)
        return (quantity_parse_count(name, INT64_MAX, id, NULL) && *id > 0) ||
               console_fail("--after: '%s' names no job: write its id, or last", name);
    halter_error error;
    halter_job *last = halter_job_open(client, HALTER_LAST_JOB, &error);
    *id = last ? halter_job_id(last) : 0;
    halter_job_free(last);
    return *id > 0 || console_fail("--after last: %s", error.message);
}

static bool add_earlier_jobs(halter_client *client, halter_job *job, const char *list) {
    char *names = must_copy(list);
    bool found = true;
    for (char *rest = names, *name; found && (name = strsep(&rest, ","));) {
        uint64_t id;
        if ((found = find_job(client, name, &id)))
            halter_job_after(job, id);
    }
    free(names);
    return found;
}

bool placement_apply(halter_client *client, halter_job *job, const struct job_options *options) {
    if (options->mpi.given)
        halter_job_set_mpi(job, options->mpi.value);
    if (options->threads.given)
        halter_job_set_threads(job, options->threads.value);
    if (options->oversubscribe)
        halter_job_set_oversubscribe(job, true);
    if (options->cpus.given)
        halter_job_set_cpus(job, options->cpus.value);
    if (options->memory)
        halter_job_set_memory(job, options->memory);
    if (options->gpus.given)
        halter_job_set_gpus(job, options->gpus.value);
    if (options->exclusive)
        halter_job_set_exclusive(job, true);
    for (const char *const *tag = words_of(&options->require); *tag; tag++)
        halter_job_require(job, *tag);
    if (options->max_running.given)
        halter_job_set_max_running(job, options->max_running.value);
    if (options->max_fails.given)
        halter_job_set_max_fails(job, options->max_fails.value);
    halter_job_set_tethered(job, options->tether);
    for (const char *const *list = words_of(&options->after); *list; list++)
        if (!add_earlier_jobs(client, job, *list))
            return false;
    return !options->priority || set_priority(job, options->priority);
}

void placement_apply_to_task(halter_task *task, const struct job_options *options) {
    if (options->cpus.given)
        halter_task_set_cpus(task, options->cpus.value);
    if (options->memory)
        halter_task_set_memory(task, options->memory);
    if (options->gpus.given)
        halter_task_set_gpus(task, options->gpus.value);
    if (options->exclusive)
        halter_task_set_exclusive(task, true);
    for (const char *const *tag = words_of(&options->require); *tag; tag++)
        halter_task_require(task, *tag);
}

bool placement_is_choosy(const struct job_options *options) {
    return options->cpus.value > 1 || options->memory || options->gpus.value > 0 ||
           options->require.size > 0 || options->from || options->mpi.given ||
           options->threads.value > 1;
}

void placement_warn(const halter_job *job, const struct job_options *options) {
    for (size_t i = 0; placement_is_choosy(options) && halter_job_note(job, i); i++)
        console_say("job %" PRIu64 ": %s", halter_job_id(job), halter_job_note(job, i));
}
