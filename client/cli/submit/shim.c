/* halter shim: takes this rank's seat in its launch's job, and becomes the agent for that seat. */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "client/cli/command.h"
#include "client/cli/handover.h"
#include "client/cli/submit/launcher.h"
#include "client/cli/submit/setters.h"
#include "client/lib/launch.h"
#include "client/lib/seat.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/spec.h"

#define AGENT "halter-agent"

struct shim {
    const struct invocation *invocation;
    struct launch launch;
    uint64_t job;
    struct seat_way way;
    halter_error error;
};

/* A mistake in the options has been reported if this fails with no error. */
static bool submit(struct shim *shim, halter_client *client) {
    halter_job *job = halter_job_new(client);
    MUST(job);
    bool seated = setters_apply(shim->invocation, client, job);
    if (seated) {
        /* A launcher gives its ranks a terminal so that their lines show at once. */
        if (isatty(STDOUT_FILENO))
            halter_job_set_line_buffered(job, true);
        halter_job_set_mpi(job, shim->launch.size);
        halter_task_free(halter_job_add_command(job, shim->invocation->program));
        seated = seat_take(job, &shim->launch.name, shim->launch.rank, &shim->error);
    }
    shim->job = halter_job_id(job);
    halter_job_free(job);
    return seated;
}

/* A farm that this starts must not be confined to the rank's cores. */
static bool take_seat(struct shim *shim) {
    cpu_set_t own;
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    bool is_freed =
        sched_getaffinity(0, sizeof own, &own) == 0 && sched_setaffinity(0, sizeof all, &all) == 0;
    halter_connect_options options = {
        .dir = shim->invocation->dir,
        .access = shim->invocation->access,
        .address = shim->invocation->address,
        .no_agents = true,
        .notice = command_notice,
    };
    halter_client *client = halter_connect_with(&options, &shim->error);
    bool seated = client && seat_find_way(client, &shim->way, &shim->error) && submit(shim, client);
    halter_disconnect(client);
    if (is_freed)
        sched_setaffinity(0, sizeof own, &own);
    return seated;
}

/* Each rank has its own command, directory and environment, whichever of them made the job. */
static bool apply_own_options(const struct job_options *options) {
    if (options->cwd) {
        char directory[PATH_MAX];
        if (chdir(options->cwd) < 0 || !getcwd(directory, sizeof directory))
            return console_fail("--cwd: cannot enter %s: %s", options->cwd, strerror(errno));
        setenv("PWD", directory, true);
    }
    for (const char *const *setting = words_of(&options->env); *setting; setting++)
        putenv((char *)*setting);
    return true;
}

static void say_how_to_attach(const struct shim *shim) {
    const struct invocation *invocation = shim->invocation;
    char *stacks = command_suggest(invocation, "stacks %" PRIu64, shim->job);
    char *debug = command_suggest(invocation, "debug %" PRIu64 ".0", shim->job);
    char *release = command_suggest(invocation, "release %" PRIu64, shim->job);
    console_say("this launch is job %" PRIu64 "%s", shim->job,
                invocation->job.debugger ? ", and starts halted" : "");
    console_detail("to attach to a rank: %s", debug);
    if (invocation->job.debugger)
        console_detail("to let them run: %s", release);
    else
        console_detail("to see where they all are: %s", stacks);
    free(stacks);
    free(debug);
    free(release);
}

static int become_agent(const struct shim *shim) {
    const struct invocation *invocation = shim->invocation;
    struct utsname machine;
    uname(&machine);
    char *seat = must_format("--seat=%" PRIu64 ".%" PRIu32, shim->job, shim->launch.rank);
    char *name = must_format(
        "--name=%s-%s", spec_check_agent_name(machine.nodename, NULL) ? machine.nodename : "rank",
        strchr(seat, '=') + 1);
    char *hint = command_suggest(invocation, "%s", "");
    struct buffer words = {0};
    words_add_all(&words, (const char *[]){AGENT, seat, name, NULL});
    words_add_option(&words, "--hint", hint + strlen("halter "));
    words_add_option(&words, shim->way.is_folder ? "--dir" : "--access", shim->way.path);
    words_add_option(&words, "--connect", invocation->address);
    words_add(&words, "--");
    words_add_all(&words, invocation->program);
    int status = handover(&words);
    free(seat);
    free(name);
    free(hint);
    return status;
}

/* A run that has waited its turn in a queue is worth more than the means to debug it, unless that
 * is what it is for. */
static int run_alone(const struct shim *shim) {
    const struct invocation *invocation = shim->invocation;
    int code = shim->error.code;
    if (invocation->job.debugger ||
        (code != HALTER_UNREACHABLE && code != HALTER_BUSY && code != HALTER_STORAGE)) {
        if (code != HALTER_OK)
            command_report(&shim->error);
        return STATUS_ERROR;
    }
    console_say("rank %" PRIu32 " runs without the farm: %s", shim->launch.rank,
                shim->error.message);
    if (!apply_own_options(&invocation->job))
        return STATUS_ERROR;
    execvp(invocation->program[0], (char **)invocation->program);
    int cause = errno;
    console_fail("cannot run %s: %s", invocation->program[0], strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int command_shim(const struct invocation *invocation) {
    struct shim shim = {.invocation = invocation};
    struct error error;
    char agent[PATH_MAX];
    int status = STATUS_ERROR;
    if (!launcher_identify(&shim.launch, &error) || !launch_locate(agent, AGENT, &error)) {
        console_fail("%s", error.message);
    } else if (!take_seat(&shim)) {
        status = run_alone(&shim);
    } else {
        if (shim.launch.rank == 0)
            say_how_to_attach(&shim);
        if (apply_own_options(&invocation->job))
            status = become_agent(&shim);
    }
    buffer_free(&shim.launch.name);
    return status;
}
