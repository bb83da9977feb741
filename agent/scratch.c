#include "agent/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/keeper/output/spool.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

/* How long a dead agent's keepers get to finish killing. */
#define HANDOVER (3 * SECOND)

#define PROBE_SIZE (256 * KIB)

/* Anyone can make a name in /tmp, so it is only used if it is plainly ours. */
static bool make_user_folder(char folder[PATH_MAX], struct error *error) {
    const char *temporary = getenv("TMPDIR");
    char name[32];
    snprintf(name, sizeof name, "halter-%u", geteuid());
    if (!file_join(folder, temporary && temporary[0] == '/' ? temporary : "/tmp", name, error) ||
        !file_make_folder(folder, error))
        return false;
    struct stat status;
    if (lstat(folder, &status) != 0)
        return fail_errno(error, "cannot use %s", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
        return fail(error, ERROR_DENIED,
                    "%s is not a private folder of this user's (remove it, or set TMPDIR)", folder);
    return true;
}

static int open_lock(const struct scratch *scratch, const char *name, struct error *error) {
    char path[PATH_MAX];
    if (!file_join(path, scratch->folder, name, error))
        return -1;
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        fail_errno(error, "cannot make %s (set TMPDIR to somewhere with room)", path);
    return lock;
}

static bool take_name(struct scratch *scratch, const char *name, struct error *error) {
    /* An agent that is leaving removes the folder, and a lock on a removed file guards nothing. */
    for (struct stat status = {0}; status.st_nlink == 0; fstat(scratch->name_lock, &status)) {
        file_close(&scratch->name_lock);
        if (!file_make_folder(scratch->folder, error) ||
            (scratch->name_lock = open_lock(scratch, "agent", error)) < 0)
            return false;
        if (flock(scratch->name_lock, LOCK_EX | LOCK_NB) == 0)
            continue;
        if (errno != EWOULDBLOCK)
            return fail_errno(error, "cannot lock %s", scratch->folder);
        return fail(error, ERROR_BUSY,
                    "an agent named %s is already running on this machine (choose another name "
                    "with --name)",
                    name);
    }
    return true;
}

/* A keeper that is stopped may never let go. Its tasks then wait for their lease like any others.
 */
static bool take_tasks(struct scratch *scratch, struct error *error) {
    if ((scratch->tasks_lock = open_lock(scratch, "tasks", error)) < 0)
        return false;
    int64_t deadline = clock_now() + HANDOVER;
    bool alone;
    while (!(alone = flock(scratch->tasks_lock, LOCK_EX | LOCK_NB) == 0) && clock_now() < deadline)
        usleep(5 * MILLISECOND);
    if (!alone ||
        read(scratch->name_lock, &scratch->predecessor, sizeof(uint64_t)) != sizeof(uint64_t))
        scratch->predecessor = 0;
    return flock(scratch->tasks_lock, LOCK_SH) == 0 ||
           fail_errno(error, "cannot lock %s", scratch->folder);
}

static bool sign(struct scratch *scratch, uint64_t incarnation, struct error *error) {
    if (!file_join(scratch->spool, scratch->folder, "spool", error))
        return false;
    file_remove_tree(scratch->spool);
    if (!file_write_at(scratch->name_lock, &incarnation, sizeof incarnation, 0))
        return fail_errno(error, "cannot write in %s (set TMPDIR to somewhere with room)",
                          scratch->folder);
    return file_make_folder(scratch->spool, error);
}

bool scratch_claim(struct scratch *scratch, const char *farm, const char *host, const char *name,
                   uint64_t incarnation, struct error *error) {
    *scratch = (struct scratch){.name_lock = -1, .tasks_lock = -1};
    char parent[PATH_MAX];
    char own[NAME_MAX + 1];
    snprintf(own, sizeof own, "%.12s-%.40s-%.200s", farm, host, name);
    if (make_user_folder(parent, error) && file_join(scratch->folder, parent, own, error) &&
        take_name(scratch, name, error) && take_tasks(scratch, error) &&
        sign(scratch, incarnation, error))
        return true;
    file_close(&scratch->name_lock);
    file_close(&scratch->tasks_lock);
    scratch->folder[0] = '\0';
    return false;
}

bool scratch_restore(const struct scratch *scratch, struct error *error) {
    struct stat status;
    char parent[PATH_MAX];
    return (lstat(scratch->spool, &status) == 0 && S_ISDIR(status.st_mode) &&
            status.st_uid == geteuid()) ||
           (make_user_folder(parent, error) && file_make_folder(scratch->spool, error));
}

char *scratch_path(const struct scratch *scratch, uint64_t assignment, const char *kind) {
    return must_format("%s/" SPOOL_NAME_FORMAT, scratch->spool, assignment, kind);
}

bool scratch_is_writable(const struct scratch *scratch) {
    char path[PATH_MAX];
    if (!scratch_restore(scratch, NULL) || !file_join(path, scratch->spool, "probe", NULL))
        return false;
    int probe = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool writable = probe >= 0 && posix_fallocate(probe, 0, PROBE_SIZE) == 0;
    unlink(path);
    file_close(&probe);
    return writable;
}

void scratch_release(struct scratch *scratch, bool forgotten) {
    if (!scratch->folder[0])
        return;
    file_remove_tree(forgotten ? scratch->folder : scratch->spool);
    file_close(&scratch->name_lock);
    file_close(&scratch->tasks_lock);
    scratch->folder[0] = '\0';
}
