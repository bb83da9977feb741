#include "client/cli/submit/setters.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "client/cli/grammar/choices.h"
#include "client/cli/submit/placement.h"
#include "common/clock.h"
#include "common/memory.h"

static bool set_variables(halter_job *job, const struct buffer *settings) {
    for (const char *const *setting = words_of(settings); *setting; setting++) {
        const char *equals = strchr(*setting, '=');
        if (!equals || equals == *setting)
            return console_fail("--env: '%s' is not NAME=VALUE", *setting);
        char *name = must_format("%.*s", (int)(equals - *setting), *setting);
        halter_job_set_env(job, name, equals + 1);
        free(name);
    }
    return true;
}

static bool set_debugging(halter_job *job, const struct job_options *options) {
    if (options->hold_time && strcmp(options->on_crash ?: "", "hold") != 0)
        return console_fail("--hold-time needs --on-crash hold");
    if (options->hold_time)
        halter_job_set_hold_time(job, howmany(options->hold_time, MILLISECOND));
    if (options->on_crash)
        halter_job_set_on_crash(job, HALTER_ON_CRASH_OFF +
                                         choices_find(CHOICES_ON_CRASH, options->on_crash));
    if (options->debugger)
        halter_job_set_debug(job, true);
    if (options->debugger && *options->debugger)
        halter_job_set_debugger(job, HALTER_DEBUGGER_GDB +
                                         choices_find(CHOICES_DEBUGGER, options->debugger));
    if (options->memcheck)
        halter_job_set_memcheck(job, *options->memcheck ? HALTER_MEMCHECK_VALGRIND
                                                        : HALTER_MEMCHECK_GUARDS);
    if (options->line_buffered)
        halter_job_set_line_buffered(job, true);
    if (options->trace)
        halter_job_set_trace(job, true);
    if (options->profile)
        halter_job_set_profile(job, true);
    return true;
}

bool setters_apply(const struct invocation *invocation, halter_client *client, halter_job *job) {
    const struct job_options *options = &invocation->job;
    if (options->name)
        halter_job_set_name(job, options->name);
    if (options->cwd)
        halter_job_set_cwd(job, options->cwd);
    if (options->agent)
        halter_job_set_agent(job, options->agent);
    if (options->timeout)
        halter_job_set_timeout(job, howmany(options->timeout, MILLISECOND));
    if (options->max_output)
        halter_job_set_max_output(job, options->max_output);
    for (const char *const *path = words_of(&options->send); *path; path++)
        halter_job_add_send(job, *path);
    for (const char *const *pattern = words_of(&options->fetch); *pattern; pattern++)
        halter_job_add_fetch(job, *pattern);
    halter_job_set_clean_env(job, options->clean_env);
    if (options->retries.given)
        halter_job_set_retries(job, options->retries.value);
    if (options->no_requeue)
        halter_job_set_no_requeue(job, true);
    return placement_apply(client, job, options) && set_debugging(job, options) &&
           set_variables(job, &options->env);
}
