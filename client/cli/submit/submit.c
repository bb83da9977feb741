#include "client/cli/submit/submit.h"
#include "client/cli/submit/habits.h"

#include <inttypes.h>
#include <string.h>

#include "client/cli/submit/placement.h"
#include "client/cli/submit/setters.h"
#include "client/cli/submit/workload.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/quote.h"
#include "proto/net/enclosure.h"

/* After a submission that failed because agents could not be started, prints the command that needs
 * none. */
static void advise_shim(const struct invocation *invocation, const halter_error *error) {
    struct enclosure enclosure;
    if (error->code != HALTER_DENIED || !strstr(error->message, "`halter shim`") ||
        !invocation->program || !enclosure_find(&enclosure))
        return;
    struct buffer command = {0};
    MUST(buffer_format(&command, "mpiexec -n %s halter shim --",
                       enclosure.system == ENCLOSURE_SLURM ? "$SLURM_NTASKS" : "$NSLOTS"));
    for (const char *const *word = invocation->program; *word; word++)
        MUST(buffer_append(&command, " ", 1) && quote_word(*word, &command));
    console_detail("%.*s", (int)command.size, (const char *)command.data);
    buffer_free(&command);
}

/* The group debugger drives gdb. Commands for gdb choose it over a language's own debugger. */
static bool check_group(const struct invocation *invocation) {
    const struct job_options *job = &invocation->job;
    bool has_commands = invocation->debug.batch || invocation->debug.script.size > 0;
    bool has_valgrind = job->memcheck && *job->memcheck;
    bool wants_runtime = job->debugger && *job->debugger && strcmp(job->debugger, "gdb") != 0;
    if (!has_valgrind && (!wants_runtime || has_commands))
        return true;
    console_fail("the group debugger cannot take tasks with %s=%s, which each wait for a debugger "
                 "of their own",
                 has_valgrind ? "--memcheck" : "--debug",
                 has_valgrind ? job->memcheck : job->debugger);
    console_detail("use `halter submit --debug`, and then `halter debug` on one task at a time");
    return false;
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
    if (!setters_apply(invocation, target->client, target->job) ||
        !workload_add(target->job, invocation, &count))
        return false;
    if (halted)
        halter_job_set_debug(target->job, true);
    else
        habits_remark(invocation);
    bool is_group = halted && (count > 1 || invocation->job.mpi.value > 1);
    if ((is_group || invocation->debug.report) && !check_group(invocation))
        return false;
    /* The group debugger shows tasks' output as they step. */
    if (is_group)
        halter_job_set_line_buffered(target->job, true);
    /* An empty list still makes a job, which ends at once, so that scripts need no special case. */
    halter_job_set_open(target->job, invocation->job.open || count == 0);
    halter_error error;
    if (halter_job_submit(target->job, &error) == HALTER_OK &&
        (invocation->job.open || halter_job_close(target->job, &error) == HALTER_OK))
        return true;
    command_report(&error);
    advise_shim(invocation, &error);
    return false;
}

bool submit_job(const struct invocation *invocation, bool halted, struct target *target) {
    *target = (struct target){0};
    int input = -1;
    if (invocation->job.input && (input = workload_open("--stdin", invocation->job.input)) < 0)
        return false;
    bool submitted = submit(invocation, halted, input, target);
    file_close(&input);
    if (!submitted)
        command_close(target);
    return submitted;
}

bool submit_reads_first(const struct job_options *options) {
    return options->input || options->send.size > 0 || workload_list(options);
}

int command_submit(const struct invocation *invocation) {
    struct target target;
    if (!submit_job(invocation, false, &target))
        return STATUS_ERROR;
    placement_warn(target.job, &invocation->job);
    uint64_t id = halter_job_id(target.job);
    if (!console_print("%" PRIu64 "\n", id) || !console_flush())
        console_say("job %" PRIu64 " was submitted all the same", id);
    command_close(&target);
    return 0;
}
