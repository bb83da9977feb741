#include "coordinator/sweeper.h"

#include <argz.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "coordinator/session.h"
#include "coordinator/store/contents.h"

#define DRAFT_GRACE (30 * SECOND)

enum {
    ROWS_PER_STEP = 2000,
    ROWS_PER_STEP_ON_FULL_DISK = 16, /* a row may take five pages of the reserve */
};

void sweeper_wake(struct sweeper *sweeper) {
    if (sweeper->step != SWEEPER_REMOVING_FILES && sweeper->step != SWEEPER_DELETING_ROWS)
        sweeper->step = SWEEPER_LOOKING;
}

void sweeper_forget_drafts(struct server *server) {
    server->sweeper.draft_time = 0;
    store_forget_drafts(server->store, session_any_claims_draft, server);
    sweeper_wake(&server->sweeper);
}

void sweeper_look_for_drafts_soon(struct server *server) {
    server->sweeper.draft_time = server->now + DRAFT_GRACE;
    server_wake_by(server, server->sweeper.draft_time);
}

static void remove_files(uv_work_t *work) {
    const struct sweeper *sweeper = CONTAINER_OF(work, struct sweeper, work);
    const struct buffer *paths = &sweeper->paths;
    for (const char *path = NULL; (path = argz_next((char *)paths->data, paths->size, path));)
        if (!file_remove_tree(path))
            log_warning("cannot remove %s: %s", path, strerror(errno));
}

static void on_files_removed(uv_work_t *work, UNUSED int status) {
    struct sweeper *sweeper = CONTAINER_OF(work, struct sweeper, work);
    buffer_free(&sweeper->paths);
    sweeper->step = SWEEPER_DELETING_ROWS;
    sweeper->has_freed = true;
}

void sweeper_step(struct server *server) {
    struct sweeper *sweeper = &server->sweeper;
    struct store *store = server->store;
    if (sweeper->draft_time > server->now)
        server_wake_by(server, sweeper->draft_time);
    else if (sweeper->draft_time)
        sweeper_forget_drafts(server);

    if (sweeper->step == SWEEPER_DELETING_ROWS) {
        store_delete_some(store, sweeper->job,
                          server->trouble.code ? ROWS_PER_STEP_ON_FULL_DISK : ROWS_PER_STEP);
        if (store_next_forgotten(store) != sweeper->job)
            sweeper->step = SWEEPER_LOOKING;
    } else if (sweeper->step == SWEEPER_SHRINKING && !store_shrink(store)) {
        sweeper->step = SWEEPER_DONE;
    }
}

/* Files go only after the commit that forgot their job. */
static void find_next_job(struct server *server) {
    struct sweeper *sweeper = &server->sweeper;
    char folder[PATH_MAX];
    sweeper->job = store_next_forgotten(server->store);
    if (sweeper->job == 0 || !store_job_folder(server->store, sweeper->job, folder, NULL)) {
        sweeper->step = SWEEPER_SHRINKING;
        return;
    }
    MUST(buffer_append_string(&sweeper->paths, folder));
    store_list_unshared_contents(server->store, sweeper->job, &sweeper->paths);
    sweeper->step = SWEEPER_REMOVING_FILES;
    uv_queue_work(server->loop, &sweeper->work, remove_files, on_files_removed);
}

void sweeper_follow_commit(struct server *server, bool committed) {
    struct sweeper *sweeper = &server->sweeper;
    if (sweeper->step == SWEEPER_ASLEEP || sweeper->step == SWEEPER_REMOVING_FILES)
        return;
    if (!committed) {
        sweeper->step = SWEEPER_ASLEEP;
        return;
    }
    /* On a full disk the journal is emptied at each step, but not before files have made room. */
    if (server->trouble.code ? sweeper->has_freed
                             : sweeper->step == SWEEPER_DONE && sweeper->requests.first)
        store_checkpoint(server->store);
    if (sweeper->step == SWEEPER_LOOKING) {
        find_next_job(server);
    } else if (sweeper->step == SWEEPER_DONE) {
        sweeper->step = SWEEPER_ASLEEP;
        sweeper->has_freed = false;
        server->next_retry = server->now;
        session_send_deferred(&sweeper->requests);
    }
    server_wake_by(server, server->now);
}
