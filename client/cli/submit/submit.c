/* From job options to a submitted job. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/cli/command.h"
#include "client/cli/farm/farms.h"
#include "client/cli/jobs/fetch.h"
#include "client/cli/submit/checking.h"
#include "client/cli/submit/on_crash.h"
#include "client/cli/submit/placement.h"
#include "client/cli/submit/workload.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"

int command_open_input(const char *option, const char *path) {
    int input = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input >= 0 && fstat(input, &status) == 0 && S_ISDIR(status.st_mode)) {
        file_close(&input);
        errno = EISDIR;
    }
    if (input < 0)
        console_fail("%s: cannot read %s: %s", option, path, strerror(errno));
    return input;
}

static bool set_variables(halter_job *job, const struct buffer *settings) {
    for (size_t i = 0; i < BUFFER_COUNT(settings, struct occurrence); i++) {
        const char *setting = BUFFER_ITEMS(settings, struct occurrence)[i].value;
        const char *equals = strchr(setting, '=');
        if (!equals || equals == setting)
            return console_fail("--env: '%s' is not NAME=VALUE", setting);
        char *name = must_format("%.*s", (int)(equals - setting), setting);
        halter_job_set_env(job, name, equals + 1);
        free(name);
    }
    return true;
}

/* The setters go unchecked: halter_job_submit repeats the first mistake, with a message. */
bool command_apply_options(const struct invocation *invocation, halter_client *client,
                           halter_job *job) {
    const struct job_options *options = &invocation->job;
    if (options->name)
        halter_job_set_name(job, options->name);
    if (options->cwd)
        halter_job_set_cwd(job, options->cwd);
    if (options->agent)
        halter_job_set_agent(job, options->agent);
    if (options->timeout)
        halter_job_set_timeout(job, (options->timeout + MILLISECOND - 1) / MILLISECOND);
    if (options->max_output)
        halter_job_set_max_output(job, options->max_output);
    fetch_apply_options(job, options);
    halter_job_set_clean_env(job, options->clean_env);
    if (options->debugger)
        halter_job_set_debug(job, true);
    if (options->retries.given)
        halter_job_set_retries(job, options->retries.value);
    if (options->line_buffered)
        halter_job_set_line_buffered(job, true);
    if (options->trace)
        halter_job_set_trace(job, true);
    if (options->profile)
        halter_job_set_profile(job, true);
    if (options->no_requeue)
        halter_job_set_no_requeue(job, true);
    return placement_apply(client, job, options) && on_crash_apply(job, options) &&
           checking_apply(job, options) && set_variables(job, &options->env);
}

static bool submit(const struct invocation *invocation, bool halted, int input,
                   struct target *target) {
    target->client = command_connect(invocation);
    if (!target->client)
        return false;
    target->job = halter_job_new(target->client);
    MUST(target->job);
    if (input >= 0)
        halter_job_set_stdin_fd(target->job, input);
    uint64_t count;
    if (!command_apply_options(invocation, target->client, target->job) ||
        !workload_add(target->job, invocation, &count))
        return false;
    if (halted)
        halter_job_set_debug(target->job, true);
    /* The group debugger shows tasks' output as they step. */
    if (halted && (count > 1 || invocation->job.mpi.value > 1))
        halter_job_set_line_buffered(target->job, true);
    /* An empty list still makes a job, which ends at once, so that scripts need no special case. */
    halter_job_set_open(target->job, invocation->job.open || count == 0);
    halter_error error;
    if (halter_job_submit(target->job, &error) == HALTER_OK &&
        (invocation->job.open || halter_job_close(target->job, &error) == HALTER_OK))
        return true;
    command_report(&error);
    farms_advise_shim(invocation, &error);
    return false;
}

bool command_submit(const struct invocation *invocation, bool halted, struct target *target) {
    *target = (struct target){0};
    int input = -1;
    if (invocation->job.input && (input = command_open_input("--stdin", invocation->job.input)) < 0)
        return false;
    bool submitted = submit(invocation, halted, input, target);
    file_close(&input);
    if (!submitted)
        command_close(target);
    return submitted;
}

int command_submit_job(const struct invocation *invocation) {
    struct target target;
    if (!command_submit(invocation, false, &target))
        return STATUS_ERROR;
    placement_warn(target.job, &invocation->job);
    console_print("%" PRIu64 "\n", halter_job_id(target.job));
    command_close(&target);
    return 0;
}
