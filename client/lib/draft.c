#include "client/lib/draft.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/client.h"
#include "client/lib/job.h"
#include "client/lib/record.h"
#include "client/lib/remote.h"
#include "client/lib/shell.h"
#include "common/quantity.h"
#include "proto/model/bytes.h"
#include "proto/model/limits.h"
#include "proto/model/spec.h"

struct draft *draft_new(const halter_client *client) {
    struct draft *draft = calloc(1, sizeof *draft);
    if (draft) {
        wire__spec__init(&draft->spec);
        upload_init(&draft->input);
        if (origin_capture(&draft->origin, &draft->mistake) && client->remote)
            origin_transplant(&draft->origin, remote_answer(client->remote)->arrival,
                              &draft->mistake);
    }
    return draft;
}

halter_job *halter_job_new(halter_client *client) {
    halter_job *job = client ? job_new(client) : NULL;
    if (job && (job->draft = draft_new(client)))
        return job;
    job_destroy(job);
    return NULL;
}

void draft_free(struct draft *draft) {
    if (!draft)
        return;
    origin_free(&draft->origin);
    terms_free(&draft->terms);
    free(draft->directory);
    free(draft->agent);
    buffer_free(&draft->overrides);
    buffer_free(&draft->arguments);
    roster_free(&draft->roster);
    idset_free(&draft->ids);
    hosting_free(&draft->hosting);
    upload_free(&draft->input);
    buffer_free(&draft->packed_spec);
    free(draft);
}

bool draft_check(const struct draft *draft, struct error *error) {
    return !draft->mistake.code || fail_as(error, &draft->mistake);
}

struct draft *draft_edit(halter_job *job) {
    struct draft *draft = job ? job->draft : NULL;
    return draft && !draft->packed_spec.data && !draft->mistake.code ? draft : NULL;
}

int draft_outcome(const halter_job *job) {
    if (!job)
        return HALTER_NO_MEMORY;
    return job->draft && !job->draft->packed_spec.data ? job->draft->mistake.code : HALTER_INVALID;
}

bool draft_join_arguments(struct draft *draft, const char *const *arguments, struct buffer *argz) {
    if (!arguments || !arguments[0])
        return fail(&draft->mistake, ERROR_INVALID, "the command is empty");
    /* One argument past the limit is enough for the check to refuse it. */
    for (; *arguments && argz->size <= LIMIT_COMMAND; arguments++) {
        if (!buffer_append_string(argz, *arguments))
            return fail_memory(&draft->mistake);
    }
    return spec_check_arguments(bytes_in(argz), &draft->mistake);
}

bool draft_check_size(struct draft *draft, uint64_t tasks) {
    return tasks <= LIMIT_TASKS_PER_JOB ||
           fail(&draft->mistake, ERROR_LIMIT,
                "a job can have at most %" PRIu64 " tasks, not %" PRIu64, LIMIT_TASKS_PER_JOB,
                tasks);
}

bool draft_refuse_mixture(struct draft *draft) {
    return fail(&draft->mistake, ERROR_INVALID, "a job has either commands or one array");
}

int halter_job_set_command(halter_job *job, const char *const *arguments) {
    struct draft *draft = record_draft(job);
    if (!draft || (job->is_array && !draft_refuse_mixture(draft)))
        return draft_outcome(job);
    draft->arguments.size = 0;
    if (draft_join_arguments(draft, arguments, &draft->arguments) && shell_find_script(arguments))
        fail(&draft->mistake, ERROR_INVALID,
             "{} in a shell's script would run each input as code: write \"$HALTER_INPUT\" there");
    return draft->mistake.code;
}

static bool parse_array(struct draft *draft, const char *text) {
    const char *percent = strchrnul(text, '%');
    uint64_t at_once = 0;
    if (*percent && (!quantity_parse_count(percent + 1, UINT32_MAX, &at_once, NULL) || !at_once))
        return fail(&draft->mistake, ERROR_INVALID,
                    "'%.100s' does not say how many tasks may run at once, as '%%8' would",
                    percent);
    if (at_once) {
        draft->spec.has_max_running = true;
        draft->spec.max_running = (uint32_t)at_once;
    }

    char *ids = strndup(text, (size_t)(percent - text));
    bool parsed =
        ids ? idset_parse(&draft->ids, ids, &draft->mistake) : fail_memory(&draft->mistake);
    free(ids);
    return parsed && draft_check_size(draft, idset_count(&draft->ids));
}

int halter_job_set_array(halter_job *job, const char *ids, const char *const *arguments) {
    struct draft *draft = draft_edit(job);
    if (draft &&
        ((idset_is_empty(&draft->ids) && draft->arguments.size == 0) ||
         draft_refuse_mixture(draft)) &&
        parse_array(draft, ids ? ids : "") &&
        draft_join_arguments(draft, arguments, &draft->arguments)) {
        draft->spec.has_array = draft->spec.array = job->is_array = true;
        job->counts[WIRE__STATE__WAITING] = idset_count(&draft->ids);
    }
    return draft_outcome(job);
}

static void replace(struct draft *draft, char **text, const char *value) {
    char *copy = value ? strdup(value) : NULL;
    if (value && !copy)
        fail_memory(&draft->mistake);
    free(*text);
    *text = copy;
}

int halter_job_set_name(halter_job *job, const char *name) {
    struct draft *draft = draft_edit(job);
    if (draft && name && strlen(name) > LIMIT_NAME)
        fail(&draft->mistake, ERROR_LIMIT, "a job's name can have at most %d bytes", LIMIT_NAME);
    else if (draft)
        replace(draft, &job->name, name);
    return draft_outcome(job);
}

int halter_job_set_cwd(halter_job *job, const char *directory) {
    struct draft *draft = draft_edit(job);
    if (draft && directory && !directory[0])
        fail(&draft->mistake, ERROR_INVALID, "the job's directory is empty");
    else if (draft)
        replace(draft, &draft->directory, directory);
    return draft_outcome(job);
}

bool draft_append_override(struct draft *draft, const char *name, const char *value,
                           struct buffer *argz) {
    if (!name || !name[0] || strchr(name, '='))
        return fail(&draft->mistake, ERROR_INVALID, "'%.100s' is not the name of a variable",
                    name ? name : "");
    if (!value)
        return fail(&draft->mistake, ERROR_INVALID, "the variable %.100s has no value", name);
    if (strlen(name) + strlen(value) + sizeof "=" > LIMIT_ARGUMENT)
        return fail(&draft->mistake, ERROR_LIMIT, "the variable %.100s is longer than %s", name,
                    quantity_size(LIMIT_ARGUMENT).text);
    if (!buffer_format(argz, "%s=%s", name, value))
        return fail_memory(&draft->mistake);
    argz->size++; /* to count the NUL */
    return true;
}

int halter_job_set_env(halter_job *job, const char *name, const char *value) {
    struct draft *draft = draft_edit(job);
    if (draft)
        draft_append_override(draft, name, value, &draft->overrides);
    return draft_outcome(job);
}

int halter_job_set_clean_env(halter_job *job, bool clean) {
    struct draft *draft = draft_edit(job);
    if (draft)
        draft->clean_environment = clean;
    return draft_outcome(job);
}

int halter_job_set_stdin(halter_job *job, const void *bytes, size_t size) {
    struct draft *draft = draft_edit(job);
    if (draft)
        upload_set_bytes(&draft->input, bytes, size, &draft->mistake);
    return draft_outcome(job);
}

int halter_job_set_stdin_fd(halter_job *job, int descriptor) {
    struct draft *draft = draft_edit(job);
    if (draft)
        upload_set_descriptor(&draft->input, descriptor, &draft->mistake);
    return draft_outcome(job);
}

int halter_job_set_agent(halter_job *job, const char *name) {
    struct draft *draft = draft_edit(job);
    if (draft && (!name || spec_check_agent_name(name, &draft->mistake)))
        replace(draft, &draft->agent, name);
    return draft_outcome(job);
}

int halter_job_set_timeout(halter_job *job, int64_t milliseconds) {
    struct draft *draft = draft_edit(job);
    if (draft && milliseconds < HALTER_FOREVER) {
        fail(&draft->mistake, ERROR_INVALID, "a time limit cannot be negative");
    } else if (draft) {
        draft->spec.has_timeout = true;
        draft->spec.timeout = boundary_duration(MAX(milliseconds, 0));
    }
    return draft_outcome(job);
}

int halter_job_set_max_output(halter_job *job, uint64_t bytes) {
    struct draft *draft = draft_edit(job);
    if (draft && bytes == 0) {
        fail(&draft->mistake, ERROR_INVALID, "an output limit must be at least one byte");
    } else if (draft) {
        draft->spec.has_max_output = true;
        draft->spec.max_output = bytes;
    }
    return draft_outcome(job);
}

int halter_job_set_retries(halter_job *job, uint32_t retries) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_retries = true;
        draft->spec.retries = retries;
    }
    return draft_outcome(job);
}

int halter_job_set_no_requeue(halter_job *job, bool no_requeue) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_no_requeue = true;
        draft->spec.no_requeue = no_requeue;
    }
    return draft_outcome(job);
}
