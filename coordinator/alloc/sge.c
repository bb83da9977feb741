#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/macros.h"
#include "common/memory.h"
#include "common/text.h"
#include "coordinator/alloc/system.h"

/* With no prefix for directives, nothing in the script can be taken for one. */
static void submit(struct buffer *words, const char *job_name, int64_t seconds) {
    SYSTEM_ADD(words, "-terse", "-C", "", "-S", "/bin/bash", "-r", "n", "-V", "-j", "y", "-o",
               "/dev/null", "-N", job_name, "-l");
    MUST(buffer_format(words, "h_rt=%" PRId64 "%c", seconds, '\0'));
}

/* The plain listing cuts names short. */
static void list(struct buffer *words, const char *user) {
    SYSTEM_ADD(words, "qstat", "-xml", "-s", "prs", "-u", user);
}

static enum standing standing_of(const char *state) {
    if (strchr(state, 'd'))
        return STANDING_GOING;
    if (strchr(state, 'E'))
        return STANDING_BROKEN;
    return strchr(state, 'q') ? STANDING_QUEUED : STANDING_RUNNING;
}

/* `tag` points at a '<', which is escaped wherever it does not start one. */
static bool take_element(const char *tag, const char *wanted, char *text, size_t size) {
    if (!starts_with(tag, wanted))
        return false;
    tag += strlen(wanted);
    snprintf(text, size, "%.*s", (int)MIN(strcspn(tag, "<"), size), tag);
    return true;
}

static bool read_list(const char *answer, struct buffer *sightings) {
    struct sighting job = {0};
    char state[SYSTEM_TEXT_SIZE];
    for (const char *tag = answer; (tag = strchr(tag, '<')); tag++) {
        take_element(tag, "<JB_job_number>", job.id, sizeof job.id);
        take_element(tag, "<JB_name>", job.name, sizeof job.name);
        if (take_element(tag, "<state>", state, sizeof state)) {
            job.standing = standing_of(state);
            snprintf(job.reason, sizeof job.reason, "%s", strchr(state, 'h') ? "held" : "");
            MUST(buffer_append(sightings, &job, sizeof job));
            job = (struct sighting){0};
        }
    }
    return strstr(answer, "</job_info>") != NULL;
}

static void explain(struct buffer *words, const char *id) {
    SYSTEM_ADD(words, "qstat", "-j", id);
}

static const char *read_explanation(const char *answer) {
    const char *line = strstr(answer, "\nerror reason");
    line = line ? strchr(line, ':') : NULL;
    return line ? line + 1 : NULL;
}

const struct system system_sge = {
    .name = "sge",
    .submitter = "qsub",
    .canceller = "qdel",
    .submit = submit,
    .list = list,
    .read_list = read_list,
    .explain = explain,
    .read_explanation = read_explanation,
    /* The first host is this one. qrsh would split the agent's words again, so they go by way of
     * the environment. */
    .launch = "mapfile -t hosts < <(awk '!seen[$1]++ { print $1 }' \"${PE_HOSTFILE:-/dev/null}\")\n"
              "[ ${#hosts[@]} -le 1 ] && exec \"${agent[@]}\" 1\n"
              "export HALTER_START=\"exec $(printf '%q ' \"${agent[@]}\" ${#hosts[@]})\"\n"
              "for host in \"${hosts[@]:1}\"; do\n"
              "    qrsh -inherit -nostdin -V \"$host\" \\\n"
              "        \"exec /bin/bash -c 'eval \\\"\\$HALTER_START\\\"'\" &\n"
              "done\n"
              "\"${agent[@]}\" ${#hosts[@]}\n"
              "wait\n",
    .meddlers = (const char *const[]){NULL},
};
