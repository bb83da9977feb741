#include "client/lib/terms.h"

#include <argz.h>
#include <inttypes.h>
#include <string.h>

#include "client/lib/draft.h"
#include "common/macros.h"
#include "proto/model/bytes.h"
#include "proto/model/needs.h"

bool terms_add_tag(struct buffer *tags, const char *tag, struct error *error) {
    if (!tag)
        return fail(error, ERROR_INVALID, "a tag is missing");
    for (const char *had = NULL; (had = argz_next((const char *)tags->data, tags->size, had));)
        if (strcmp(had, tag) == 0)
            return true;
    return (buffer_append_string(tags, tag) || fail_memory(error)) &&
           needs_check_tags(bytes_in(tags), error);
}

bool terms_check_memory(uint64_t bytes, struct error *error) {
    return bytes == 0 || bytes >= MIB ||
           fail(error, ERROR_INVALID,
                "no program fits in %" PRIu64 " bytes of memory: for megabytes, write %" PRIu64 "M",
                bytes, bytes);
}

void terms_free(struct terms *terms) {
    buffer_free(&terms->tags);
    buffer_free(&terms->after);
}

/* The needs of a job that may still change. A job that sets none has none in its spec. */
static Wire__Needs *edit_needs(halter_job *job) {
    struct draft *draft = draft_edit(job);
    if (draft && !draft->spec.needs) {
        draft->spec.needs = &draft->terms.needs;
        wire__needs__init(draft->spec.needs);
    }
    return draft ? draft->spec.needs : NULL;
}

static int check_needs(halter_job *job) {
    struct draft *draft = draft_edit(job);
    if (draft)
        needs_check(draft->spec.needs, &draft->mistake);
    return draft_outcome(job);
}

int halter_job_set_cpus(halter_job *job, unsigned cpus) {
    Wire__Needs *needs = edit_needs(job);
    if (needs) {
        needs->has_cpus = true;
        needs->cpus = cpus;
    }
    return check_needs(job);
}

int halter_job_set_memory(halter_job *job, uint64_t bytes) {
    Wire__Needs *needs = edit_needs(job);
    if (needs && terms_check_memory(bytes, &draft_edit(job)->mistake)) {
        needs->has_memory = true;
        needs->memory = bytes;
    }
    return check_needs(job);
}

int halter_job_set_gpus(halter_job *job, unsigned gpus) {
    Wire__Needs *needs = edit_needs(job);
    if (needs) {
        needs->has_gpus = true;
        needs->gpus = gpus;
    }
    return check_needs(job);
}

int halter_job_set_exclusive(halter_job *job, bool exclusive) {
    Wire__Needs *needs = edit_needs(job);
    if (needs) {
        needs->has_exclusive = true;
        needs->exclusive = exclusive;
    }
    return draft_outcome(job);
}

int halter_job_require(halter_job *job, const char *tag) {
    struct draft *draft = draft_edit(job);
    Wire__Needs *needs = edit_needs(job);
    if (needs && terms_add_tag(&draft->terms.tags, tag, &draft->mistake)) {
        needs->has_tags = true;
        needs->tags = bytes_in(&draft->terms.tags);
    }
    return draft_outcome(job);
}

int halter_job_after(halter_job *job, uint64_t earlier) {
    struct draft *draft = draft_edit(job);
    if (draft && earlier == 0) {
        fail(&draft->mistake, ERROR_INVALID,
             "a job can come only after one that has been submitted, and so has an id");
    } else if (draft && !buffer_append(&draft->terms.after, &earlier, sizeof earlier)) {
        fail_memory(&draft->mistake);
    } else if (draft) {
        draft->spec.after = BUFFER_ITEMS(&draft->terms.after, uint64_t);
        draft->spec.n_after++;
    }
    return draft_outcome(job);
}

int halter_job_set_priority(halter_job *job, int priority) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_priority = true;
        draft->spec.priority = priority;
    }
    return draft_outcome(job);
}

int halter_job_set_max_running(halter_job *job, uint32_t tasks) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_max_running = true;
        draft->spec.max_running = tasks;
    }
    return draft_outcome(job);
}

int halter_job_set_max_fails(halter_job *job, uint32_t tasks) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_max_fails = true;
        draft->spec.max_fails = tasks;
    }
    return draft_outcome(job);
}

int halter_job_set_tethered(halter_job *job, bool tethered) {
    struct draft *draft = draft_edit(job);
    if (draft)
        draft->spec.has_tethered = draft->spec.tethered = tethered;
    return draft_outcome(job);
}

int halter_job_set_open(halter_job *job, bool open) {
    struct draft *draft = draft_edit(job);
    if (draft)
        draft->spec.has_open = draft->spec.open = open;
    return draft_outcome(job);
}
