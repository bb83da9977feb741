#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/macros.h"
#include "common/memory.h"
#include "common/text.h"
#include "coordinator/alloc/system.h"
#include "proto/model/srun.h"

#define MARK "halter:"

static void submit(struct buffer *words, const char *job_name, int64_t seconds) {
    SYSTEM_ADD(words, "--parsable", "--no-requeue", "--output=/dev/null", "--job-name", job_name);
    MUST(buffer_format(words, "--time=%" PRId64 "%c", howmany(seconds, 60), '\0'));
}

/* Anyone's name for a job may hold anything, so it comes last, and lines are marked. */
static void list(struct buffer *words, const char *user) {
    static const char format[] = MARK "%i|%t|%r|%j";
    SYSTEM_ADD(words, "squeue", "--noheader", "--all", "--user", user, "--format", format);
}

static enum standing standing_of(const char *state) {
    if (strcmp(state, "PD") == 0)
        return STANDING_QUEUED;
    return strcmp(state, "CG") == 0 ? STANDING_GOING : STANDING_RUNNING;
}

/* Returns what follows the field and its bar. */
static const char *take_field(const char *text, char *field, size_t size) {
    size_t length = strcspn(text, "|\n");
    snprintf(field, size, "%.*s", (int)MIN(length, size), text);
    return text + length + (text[length] == '|');
}

static bool read_list(const char *answer, struct buffer *sightings) {
    for (const char *line = answer; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        if (!starts_with(line, MARK))
            continue;
        struct sighting job;
        char state[SYSTEM_TEXT_SIZE];
        line = take_field(line + strlen(MARK), job.id, sizeof job.id);
        line = take_field(line, state, sizeof state);
        line = take_field(line, job.reason, sizeof job.reason);
        line = take_field(line, job.name, sizeof job.name);
        job.standing = standing_of(state);
        if (job.standing != STANDING_QUEUED || strcmp(job.reason, "None") == 0)
            job.reason[0] = '\0';
        MUST(buffer_append(sightings, &job, sizeof job));
    }
    return true;
}

const struct system system_slurm = {
    .name = "slurm",
    .submitter = "sbatch",
    .canceller = "scancel",
    .submit = submit,
    .list = list,
    .read_list = read_list,
    .launch = "nodes=${SLURM_JOB_NUM_NODES:-1}\n"
              "[ \"$nodes\" = 1 ] && exec \"${agent[@]}\" 1\n"
              "for name in \"${!SLURM_@}\" \"${!SRUN_@}\"; do\n"
              "    [[ $name == " SRUN_MEDDLERS " ]] && unset \"$name\"\n"
              "done\n"
              "export SLURM_OVERLAP=1\n"
              "exec srun --nodes=\"$nodes\" --ntasks=\"$nodes\" --kill-on-bad-exit=0 \\\n"
              "    " SRUN_OPTIONS " \"${agent[@]}\" \"$nodes\"\n",
    .meddlers =
        (const char *const[]){"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX=", NULL},
};
