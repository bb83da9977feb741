/* An alloc's steps, as commands of its batch system. */
#include <argz.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/random.h"
#include "common/text.h"
#include "coordinator/alloc/script.h"
#include "coordinator/server.h"
#include "proto/net/folder.h"

enum {
    LOG_TAIL = 4096,
    WORDS_SIZE = 400,
};

/* ---- A batch job's output, which is kept only if it fails. These two return text for free(). */

static char *locate_logs(const struct server *server, const struct alloc *alloc) {
    return must_format("%s/farm.alloc%" PRIu64, server->settings->folder, alloc->id);
}

static char *locate_log(const struct server *server, const struct alloc *alloc, uint64_t key) {
    char *folder = locate_logs(server, alloc);
    char *path = must_format("%s/%s.log", folder, alloc_name_job(alloc, key).text);
    free(folder);
    return path;
}

void chore_remove_logs(const struct server *server, const struct alloc *alloc) {
    char *folder = locate_logs(server, alloc);
    file_remove_tree(folder);
    free(folder);
}

static void read_last_words(const char *path, char words[WORDS_SIZE]) {
    char tail[LOG_TAIL + 1] = {0};
    int log = open(path, O_RDONLY | O_CLOEXEC);
    if (log >= 0 && pread(log, tail, LOG_TAIL, MAX(lseek(log, 0, SEEK_END) - LOG_TAIL, 0)) > 0)
        system_last_words(tail, words, WORDS_SIZE);
    else
        snprintf(words, WORDS_SIZE,
                 "it left no output in the farm's folder (it was cancelled, or has an output file "
                 "of its own, or its node cannot see that folder)");
    file_close(&log);
}

static void bury_the_gone(struct server *server, struct alloc *alloc) {
    LIST_EACH (job, &alloc->jobs, struct batch_job, in_alloc) {
        if (!job->is_gone)
            continue;
        char *path = locate_log(server, alloc, job->key);
        char words[WORDS_SIZE];
        read_last_words(path, words);
        if (alloc_bury(alloc, job, words, server->now))
            log_warning("alloc %" PRIu64 ": a batch job failed (see %s)", alloc->id, path);
        else
            unlink(path);
        free(path);
    }
}

/* ---- Asking */

static void copy_environment(const Wire__AllocSpec *spec, struct buffer *environment) {
    const char *all = (const char *)spec->environment.data;
    for (const char *entry = NULL; (entry = argz_next(all, spec->environment.len, entry));) {
        const char *const *meddler = system_get(spec->system)->meddlers;
        while (*meddler && !starts_with(entry, *meddler))
            meddler++;
        if (!*meddler)
            SYSTEM_ADD(environment, entry);
    }
}

/* Whatever is amiss with these paths, the batch job will say. */
static void ask_to_submit(const struct server *server, const struct alloc *alloc, uint64_t key,
                          struct tool_call *call) {
    const Wire__AllocSpec *spec = alloc->spec;
    const struct system *system = system_get(spec->system);
    SYSTEM_ADD(&call->words, system->submitter);
    system->submit(&call->words, alloc_name_job(alloc, key).text, howmany(spec->time, SECOND));
    MUST(buffer_append(&call->words, spec->arguments.data, spec->arguments.len));
    call->directory = spec->directory;

    char agent[PATH_MAX] = "";
    char access[PATH_MAX] = "";
    char *logs = locate_logs(server, alloc);
    char *log = locate_log(server, alloc, key);
    process_sibling(agent, "halter-agent", NULL);
    folder_access_path(access, server->settings->folder, ROLE_AGENT, NULL);
    file_make_folder(logs, NULL);
    script_write(&(struct script){spec, key, agent, access, log}, &call->input);
    free(logs);
    free(log);
}

static void ask_to_cancel(const struct alloc *alloc, struct tool_call *call) {
    SYSTEM_ADD(&call->words, system_get(alloc->spec->system)->canceller);
    LIST_EACH (job, &alloc->jobs, struct batch_job, in_alloc) {
        if (job->must_cancel) {
            log_info("alloc %" PRIu64 " cancels batch job %s", alloc->id, job->id);
            SYSTEM_ADD(&call->words, job->id);
        }
    }
}

/* Looked up once, since that may mean asking a directory server. */
static const char *name_user(struct allocator *allocator) {
    if (!allocator->user) {
        const struct passwd *user = getpwuid(getuid());
        allocator->user = user ? must_copy(user->pw_name) : must_format("%u", getuid());
    }
    return allocator->user;
}

void chore_start(struct server *server) {
    struct chore *chore = &server->allocator.chore;
    const struct alloc *alloc = allocator_find(server, chore->alloc);
    if (!alloc) {
        chore_abandon(server);
        return;
    }
    const struct system *system = system_get(alloc->spec->system);
    struct tool_call call = {.directory = "/"};
    copy_environment(alloc->spec, &call.environment);
    if (chore->step == STEP_SUBMIT)
        ask_to_submit(server, alloc, chore->key, &call);
    else if (chore->step == STEP_CANCEL)
        ask_to_cancel(alloc, &call);
    else if (chore->step == STEP_EXPLAIN)
        system->explain(&call.words, alloc_find_job(alloc, chore->key)->id);
    else
        system->list(&call.words, name_user(&server->allocator));
    chore->tool = tool_start(server->loop, chore->turn, &call);
}

void chore_choose(struct server *server) {
    struct chore *chore = &server->allocator.chore;
    LIST_EACH (alloc, &server->allocator.allocs, struct alloc, in_allocator) {
        enum step step = chore->step == STEP_NONE ? alloc_next_step(alloc, server->now) : STEP_NONE;
        int turn = step == STEP_NONE ? -1 : tool_take_turn(server->settings->folder);
        if (turn < 0)
            continue;
        *chore = (struct chore){.step = step, .alloc = alloc->id, .turn = turn};
        if (step == STEP_SUBMIT)
            chore->key = alloc_add_job(alloc, random_number() | 1)->key;
        else if (step == STEP_EXPLAIN)
            chore->key = alloc_find_broken(alloc)->key;
    }
}

void chore_abandon(struct server *server) {
    struct chore *chore = &server->allocator.chore;
    if (chore->step != STEP_NONE && !chore->tool)
        close(chore->turn);
    tool_free(chore->tool);
    *chore = (struct chore){0};
}

/* ---- Hearing */

static void hear_submission(struct alloc *alloc, struct batch_job *job,
                            const struct tool_answer *answer, int64_t now) {
    char id[SYSTEM_ID_SIZE] = "";
    bool submitted = answer->succeeded && system_read_id((char *)answer->output.data, id);
    if (submitted)
        log_info("alloc %" PRIu64 " has submitted batch job %s", alloc->id, id);
    else
        log_warning("alloc %" PRIu64 " could not submit: %s", alloc->id, answer->complaint);
    alloc_note_submission(alloc, job, id, submitted ? NULL : answer->complaint, now);
}

static void hear_listing(struct alloc *alloc, const struct tool_answer *answer, int64_t now) {
    struct buffer seen = {0};
    bool listed = answer->succeeded &&
                  system_get(alloc->spec->system)->read_list((char *)answer->output.data, &seen);
    alloc_note_listing(alloc, BUFFER_ITEMS(&seen, struct sighting),
                       BUFFER_COUNT(&seen, struct sighting), listed ? NULL : answer->complaint,
                       now);
    buffer_free(&seen);
}

static void hear_explanation(struct alloc *alloc, struct batch_job *job,
                             const struct tool_answer *answer, int64_t now) {
    const char *line =
        system_get(alloc->spec->system)->read_explanation((char *)answer->output.data);
    char why[WORDS_SIZE] = "the batch system has put it in an error state";
    if (line) {
        line += strspn(line, " ");
        snprintf(why, sizeof why, "%.*s", (int)MIN(strcspn(line, "\n"), sizeof why), line);
    }
    alloc_note_explanation(alloc, job, why, now);
}

static void hear(struct server *server, struct alloc *alloc, const struct tool_answer *answer) {
    const struct chore *chore = &server->allocator.chore;
    struct batch_job *job = alloc_find_job(alloc, chore->key);
    if (chore->step == STEP_LIST)
        hear_listing(alloc, answer, server->now);
    else if (chore->step == STEP_CANCEL)
        alloc_note_cancellation(alloc, answer->succeeded ? NULL : answer->complaint, server->now);
    else if (job)
        (chore->step == STEP_SUBMIT ? hear_submission : hear_explanation)(alloc, job, answer,
                                                                          server->now);
    bury_the_gone(server, alloc);
}

bool chore_finish(struct server *server) {
    struct chore *chore = &server->allocator.chore;
    if (!chore->tool)
        return false;
    struct tool_answer answer;
    if (!tool_answer(chore->tool, &answer)) {
        if (server->now >= tool_deadline(chore->tool))
            tool_kill(chore->tool);
        return false;
    }
    struct alloc *alloc = allocator_find(server, chore->alloc);
    if (alloc)
        hear(server, alloc, &answer);
    buffer_free(&answer.output);
    chore_abandon(server);
    return true;
}
