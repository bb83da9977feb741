/* Starts a node on each of the batch job's machines, and keeps them for as long as the farm. */
#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/steward/query.h"
#include "client/steward/steward.h"
#include "common/file.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/quantity.h"
#include "proto/net/charter.h"
#include "proto/net/folder.h"

#define START_INTERVAL (20 * MILLISECOND)
#define TEND_INTERVAL (500 * MILLISECOND)
#define RESTART_PAUSE (10 * SECOND)
#define LEAVE_TIME (20 * SECOND)

/* For the next agent to join. A busy controller or a slow prolog may hold up a step. */
#define JOIN_PATIENCE (2 * MINUTE)

/* For a steward that was killed to be replaced. */
#define ORPHAN_PATIENCE (10 * SECOND)

struct member {
    const struct launcher *launcher;
    pid_t pid;          /* 0 unless it runs */
    int64_t restart_at; /* NEVER if it runs, or has left of its own accord */
};

struct crew {
    struct post *post;
    struct buffer plan;
    struct member *members;
    size_t count;
    uint32_t nodes;
    int lifeline[2]; /* every member's stdin. Nothing is ever written to it */
    off_t log_start;
};

static bool start_member(struct crew *crew, struct member *member, struct error *error) {
    const struct launcher *launcher = member->launcher;
    char self[PATH_MAX];
    if (!process_sibling(self, "halter-steward", error))
        return false;
    struct buffer text = {0};
    MUST(launcher->words.size == 0 ||
         buffer_append(&text, launcher->words.data, launcher->words.size));
    allotment_add_word(&text, "%s", self);
    allotment_add_word(&text, "--node");
    allotment_add_word(&text, "--dir=%s", crew->post->folder);
    char **words = must_allocate(argz_count((char *)text.data, text.size) + 1, sizeof *words);
    argz_extract((char *)text.data, text.size, words);
    pid_t pid = process_spawn((const char *const *)words,
                              (int[]){crew->lifeline[0], STDERR_FILENO, STDERR_FILENO}, 3, error);
    free(words);
    buffer_free(&text);
    member->pid = MAX(pid, 0);
    member->restart_at = pid > 0 ? NEVER : clock_now() + RESTART_PAUSE;
    return pid > 0;
}

/* Returns the last that it found to have ended, or NULL. */
static const struct member *reap(struct crew *crew) {
    const struct member *ended = NULL;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (struct member *member = crew->members; member < crew->members + crew->count;
             member++) {
            if (member->pid == pid) {
                member->pid = 0;
                member->restart_at = status == 0 ? NEVER : clock_now() + RESTART_PAUSE;
                ended = member;
            }
        }
    }
    return ended;
}

/* ---- Starting */

static bool fail_to_start(const struct crew *crew, const char *what, bool is_remote,
                          struct error *error) {
    char said[300] = "";
    if (pread(STDERR_FILENO, said, sizeof said - 1, crew->log_start) <= 0)
        strcpy(said, "nothing more was said");
    if (!is_remote)
        return fail(error, ERROR_SYSTEM, "%s: %s", what, query_flatten(said));
    return fail(error, ERROR_DENIED,
                "%s (%s); an MPI program can be started by the site's own launcher, through "
                "`halter shim`",
                what, query_flatten(said));
}

static bool await_agents(struct crew *crew, halter_client *client, struct muster *muster,
                         struct error *error) {
    struct error what;
    int64_t deadline = clock_now() + JOIN_PATIENCE;
    for (uint32_t most = 0; (*muster = post_muster(client, true)).agents < crew->nodes;) {
        if (muster->agents > most) {
            most = muster->agents;
            deadline = clock_now() + JOIN_PATIENCE;
        }
        post_nap(crew->post, START_INTERVAL * (1 + crew->nodes / 16), -1);
        const struct member *ended = reap(crew);
        if (crew->post->dismissed)
            return fail(error, ERROR_SYSTEM, "the batch job was ended as its agents started");
        if (ended) {
            const struct buffer *words = &ended->launcher->words;
            fail(&what, ERROR_SYSTEM, "%s could not start the batch job's agents",
                 words->size ? basename((const char *)words->data) : "this node");
            return fail_to_start(crew, what.message, words->size > 0, error);
        }
        if (clock_now() >= deadline) {
            fail(&what, ERROR_SYSTEM, "only %u of the batch job's %u agents had joined after %s",
                 muster->agents, crew->nodes, quantity_duration(JOIN_PATIENCE).text);
            return fail_to_start(crew, what.message, crew->nodes > 1, error);
        }
    }
    return true;
}

static bool announce(struct post *post, const struct muster *muster, struct error *error) {
    char path[PATH_MAX];
    if (!file_join(path, post->folder, FOLDER_STAFFED, error) || !file_replace(path, "", 0, error))
        return false;
    char *gpus = must_format(" and %" PRIu64 " GPU%s", muster->gpus, plural(muster->gpus));
    char *text = must_format("it has %" PRIu64 " slot%s%s on %u node%s", muster->slots,
                             plural(muster->slots), muster->gpus ? gpus : "", muster->agents,
                             plural(muster->agents));
    post_report(post, ERROR_NONE, text);
    free(text);
    free(gpus);
    return true;
}

static bool start(struct crew *crew, struct error *error) {
    struct post *post = crew->post;
    folder_remove(post->folder, FOLDER_STAFFED);
    post_log_to(post, FOLDER_CREW_LOG);
    crew->log_start = lseek(STDERR_FILENO, 0, SEEK_END);
    if (!post->system->plan(&crew->plan, error))
        return false;
    if (pipe2(crew->lifeline, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot start the batch job's agents");
    crew->count = BUFFER_COUNT(&crew->plan, struct launcher);
    crew->members = must_allocate(crew->count, sizeof *crew->members);
    for (size_t i = 0; i < crew->count; i++) {
        crew->members[i].launcher = &BUFFER_ITEMS(&crew->plan, struct launcher)[i];
        crew->nodes += crew->members[i].launcher->nodes;
        if (!start_member(crew, &crew->members[i], error))
            return false;
    }
    struct muster muster;
    halter_client *client = post_connect(post, error);
    bool joined = client && await_agents(crew, client, &muster, error);
    halter_disconnect(client);
    return joined && announce(post, &muster, error);
}

/* ---- Running */

static bool is_job_over(const struct post *post) {
    struct term term = {0};
    post->system->read_term(&post->enclosure, &term, NULL);
    return term.is_over;
}

/* False once every member has left, or has nowhere to return to. */
static bool tend_members(struct crew *crew) {
    const struct member *ended = reap(crew);
    if (ended && ended->restart_at != NEVER && is_job_over(crew->post))
        return false;
    bool any = false;
    for (struct member *member = crew->members; member < crew->members + crew->count; member++) {
        struct error error;
        if (clock_now() >= member->restart_at && !start_member(crew, member, &error))
            log_error("%s", error.message);
        any |= member->pid || member->restart_at != NEVER;
    }
    return any;
}

static void tend(struct crew *crew) {
    const char *folder = crew->post->folder;
    int64_t deadline = NEVER;
    while (!crew->post->dismissed && clock_now() < deadline && folder_has(folder, FOLDER_STAFFED) &&
           tend_members(crew)) {
        post_nap(crew->post, TEND_INTERVAL, -1);
        deadline = charter_is_tended(folder) ? NEVER : MIN(deadline, clock_now() + ORPHAN_PATIENCE);
    }
    folder_remove(folder, FOLDER_STAFFED);
}

static void disband(struct crew *crew) {
    file_close(&crew->lifeline[0]);
    file_close(&crew->lifeline[1]);
    int64_t deadline = clock_now() + LEAVE_TIME;
    for (size_t i = 0; i < crew->count; i++)
        if (crew->members[i].pid)
            post_reap(crew->post, crew->members[i].pid, deadline);
    free(crew->members);
    allotment_free_plan(&crew->plan);
}

static bool take_lead(struct post *post, int locks, bool *leads, struct error *error) {
    while (!charter_is_staffed(post->folder)) {
        struct charter charter;
        if (charter_read(&charter, post->folder) && !post_check_time(&charter, error))
            return false;
        if ((*leads = folder_lock(locks, FOLDER_LOCK_CREW, F_WRLCK, false)))
            return true;
        if (errno != EAGAIN || post->dismissed)
            return fail_errno(error, "cannot lock the farm in %s", post->folder);
        post_nap(post, START_INTERVAL, -1);
    }
    return true;
}

bool crew_run(struct post *post, struct error *error) {
    struct crew crew = {.post = post, .lifeline = {-1, -1}};
    bool leads = false;
    int locks = folder_open_locks(post->folder, error);
    bool done =
        locks >= 0 && take_lead(post, locks, &leads, error) && (!leads || start(&crew, error));
    if (!done)
        post_report(post, error->code, error->message);
    else if (leads)
        tend(&crew);
    disband(&crew);
    file_close(&locks);
    return done;
}
