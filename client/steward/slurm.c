/* A Slurm job: one step starts every agent. */
#include <stdlib.h>
#include <string.h>

#include "client/steward/allotment.h"
#include "client/steward/query.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/variables.h"
#include "proto/model/srun.h"
#include "proto/model/statement.h"

static bool read_term(const struct enclosure *enclosure, struct term *term, struct error *error) {
    variables_unset("SQUEUE_*");
    const char *command[] = {"squeue", "--noheader",   "--format", STATEMENT_SQUEUE_FORMAT,
                             "--jobs", enclosure->job, NULL};
    struct buffer answer = {0};
    struct job_times times;
    bool answered = query_ask(command, &answer, error);
    if (statement_squeue((const char *)answer.data, enclosure->job, &times)) {
        int64_t now = clock_wall();
        *term = (struct term){.starts = now - times.used,
                              .ends = times.left == NEVER ? NEVER : now + times.left,
                              .is_over = times.is_over};
    } else if (answered || strstr((const char *)answer.data, "Invalid job id")) {
        term->is_over = answered = true;
    }
    buffer_free(&answer);
    return answered;
}

/* salloc runs its shell where it was called, as a rule on a login node. */
static bool is_on_node(void) {
    return getenv("SLURMD_NODENAME") != NULL;
}

static pid_t find_script(void) {
    bool in_script = is_on_node() && !getenv("SLURM_STEP_ID");
    return in_script ? (pid_t)variables_number("SLURM_TASK_PID", INT32_MAX) : 0;
}

static bool plan(struct buffer *launchers, struct error *error) {
    struct launcher launcher = {.nodes =
                                    (uint32_t)variables_number("SLURM_JOB_NUM_NODES", INT32_MAX)};
    if (launcher.nodes == 0)
        return fail(error, ERROR_INVALID, "SLURM_JOB_ID is set, but SLURM_JOB_NUM_NODES is not");
    if (launcher.nodes > 1 || !is_on_node()) {
        char srun[PATH_MAX];
        if (!query_locate(srun, "srun", error))
            return false;
        char options[] = SRUN_OPTIONS " --job-name=halter --input=all --kill-on-bad-exit";
        allotment_add_word(&launcher.words, "%s", srun);
        allotment_add_word(&launcher.words, "--nodes=%u", launcher.nodes);
        allotment_add_word(&launcher.words, "--ntasks=%u", launcher.nodes);
        for (char *rest = options; rest;)
            allotment_add_word(&launcher.words, "%s", strsep(&rest, " "));
        variables_unset(SRUN_MEDDLERS);
        /* So the script's own steps are not kept waiting. Older releases lack the option. */
        setenv("SLURM_OVERLAP", "1", true);
    }
    MUST(buffer_append(launchers, &launcher, sizeof launcher));
    return true;
}

const struct batch_system slurm_system = {
    .title = "Slurm",
    .name_variable = "SLURM_JOB_NAME",
    .read_term = read_term,
    .find_script = find_script,
    .plan = plan,
};
