#include "coordinator/tenancy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/daemon.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/model/quote.h"
#include "proto/net/folder.h"

#define RESERVE_FILE "farm.reserve"
#define RESERVE_SIZE (4 * MIB) /* more than the journal, which may have to be emptied first */
#define RESERVE_MARGIN (256 * KIB)

/* A larger log is set aside at the next start, in place of the one before it. */
#define LOG_SIZE (8 * MIB)

/* A coordinator that has just been killed, or is making way, takes a moment to let go. */
#define HANDOVER SECOND
#define BACKGROUND_HANDOVER (300 * MILLISECOND)

void tenancy_init(struct tenancy *tenancy, const struct settings *settings) {
    *tenancy = (struct tenancy){.settings = settings, .locks = -1, .starter = -1};
    umask(077);
    if (!settings->background && !settings->reader)
        return;
    tenancy->starter = daemon_detach("a coordinator");
    daemon_redirect(STDERR_FILENO, "/dev/null");
}

static int is_foreign(const struct dirent *entry) {
    return fnmatch("@(.|..|farm.*|*.access|*.access.*)", entry->d_name, FNM_EXTMATCH) != 0;
}

static bool holds_other_files(const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_foreign, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count > 0;
}

static bool make_private(const char *folder, struct error *error) {
    struct stat status;
    if (stat(folder, &status) != 0)
        return fail_errno(error, "cannot use %s as a farm's folder", folder);
    if (!S_ISDIR(status.st_mode))
        return fail(error, ERROR_INVALID, "%s is a file, and a farm needs a folder", folder);
    if (status.st_uid != geteuid() || (status.st_mode & S_ISVTX))
        return fail(error, ERROR_DENIED,
                    "%s is shared or belongs to another user, and a farm needs a folder of its own",
                    folder);
    if ((status.st_mode & 0777) == 0700)
        return true;
    /* Closing a project's folder would lock its other users out. The farm's files are private. */
    if (holds_other_files(folder))
        return !(status.st_mode & (S_IWGRP | S_IWOTH)) ||
               fail(error, ERROR_DENIED,
                    "%s holds other files and others can write to it, but a farm needs a folder of "
                    "its own (try --dir %s/farm)",
                    folder, folder);
    return chmod(folder, 0700) == 0 || fail_errno(error, "cannot make %s private", folder);
}

static bool take(struct tenancy *tenancy, enum folder_lock lock, short type, struct error *error) {
    return folder_lock(tenancy->locks, lock, type, true) ||
           fail_errno(error, "cannot lock the farm in %s", tenancy->settings->folder);
}

static bool take_service(struct tenancy *tenancy, struct error *error) {
    const struct settings *settings = tenancy->settings;
    int64_t patience = settings->background ? BACKGROUND_HANDOVER : HANDOVER;
    int64_t deadline = clock_now() + (settings->on_demand ? 0 : patience);
    if (!settings->background && !take(tenancy, FOLDER_LOCK_WANTED, F_RDLCK, error))
        return false;
    while (!folder_lock(tenancy->locks, FOLDER_LOCK_SERVED, F_WRLCK, false)) {
        if (errno != EAGAIN)
            return fail_errno(error, "cannot lock the farm in %s", settings->folder);
        if (clock_now() >= deadline)
            return fail(error, ERROR_BUSY,
                        "a farm is already running in %s (stop it with `halter down`, or choose "
                        "another folder with --dir)",
                        settings->folder);
        usleep(10 * MILLISECOND);
    }
    folder_lock(tenancy->locks, FOLDER_LOCK_WANTED, F_UNLCK, false);
    return true;
}

static void open_log(const char *folder) {
    char path[PATH_MAX];
    char old[PATH_MAX];
    struct stat status;
    if (!file_join(path, folder, FOLDER_LOG, NULL) ||
        !file_join(old, folder, FOLDER_LOG ".old", NULL))
        return;
    if (stat(path, &status) == 0 && (size_t)status.st_size > LOG_SIZE)
        rename(path, old);
    daemon_redirect(STDERR_FILENO, path);
}

static bool claim_to_read(struct tenancy *tenancy, struct error *error) {
    const char *folder = tenancy->settings->folder;
    if (!folder_has(folder, FOLDER_STORE))
        return fail(error, ERROR_NOT_FOUND, "there is no farm in %s", folder);
    tenancy->locks = folder_open_locks(folder, error);
    if (tenancy->locks < 0 || !tenancy_hold_store(tenancy, false, error))
        return false;
    return !folder_has(folder, FOLDER_JOURNAL) ||
           fail(error, ERROR_UNREACHABLE, "the farm in %s was not stopped cleanly", folder);
}

bool tenancy_claim(struct tenancy *tenancy, struct error *error) {
    const struct settings *settings = tenancy->settings;
    const char *folder = settings->folder;
    if (settings->reader)
        return claim_to_read(tenancy, error);
    if (!file_make_folder(folder, error) || !make_private(folder, error))
        return false;
    tenancy->locks = folder_open_locks(folder, error);
    if (tenancy->locks < 0 || !take(tenancy, FOLDER_LOCK_STARTING, F_WRLCK, error) ||
        !take_service(tenancy, error))
        return false;
    if (settings->on_demand && folder_has(folder, FOLDER_MANAGED))
        return fail(error, ERROR_UNREACHABLE,
                    "the farm in %s is run by hand, and its coordinator is not running (start it "
                    "with `halter coordinator`)",
                    folder);
    if (settings->background)
        open_log(folder);
    return take(tenancy, FOLDER_LOCK_STORE, F_WRLCK, error);
}

static void add_option(struct buffer *command, const char *name, const char *value) {
    MUST(!value || (buffer_format(command, " %s ", name) && quote_word(value, command)));
}

bool tenancy_mark(const struct tenancy *tenancy, struct error *error) {
    const struct settings *settings = tenancy->settings;
    char path[PATH_MAX];
    if (!file_join(path, settings->folder, FOLDER_MANAGED, error))
        return false;
    if (!settings->batch && !settings->on_demand)
        folder_remove(settings->folder, FOLDER_CHARTER); /* its user has taken it over */
    if (settings->background && !settings->listen)
        return unlink(path) == 0 || errno == ENOENT || fail_errno(error, "cannot remove %s", path);

    struct buffer command = {0};
    MUST(buffer_format(&command, "halter %s", settings->background ? "up" : "coordinator"));
    add_option(&command, "--dir", settings->folder);
    add_option(&command, "--listen", settings->listen);
    add_option(&command, "--advertise", settings->advertise);
    add_option(&command, "--lease", settings->lease_text);
    add_option(&command, "--slots", settings->no_agent ? "0" : NULL);
    for (const char *const *word = settings->agent_words; *word; word++)
        MUST(buffer_format(&command, " ") && quote_word(*word, &command));
    /* On a full disk, the mark that is there will do. */
    bool marked = file_replace(path, command.data, command.size, error) ||
                  folder_has(settings->folder, FOLDER_MANAGED);
    buffer_free(&command);
    return marked;
}

bool tenancy_hold_store(struct tenancy *tenancy, bool alone, struct error *error) {
    return folder_lock(tenancy->locks, FOLDER_LOCK_STORE, alone ? F_WRLCK : F_RDLCK, false) ||
           fail(error, ERROR_BUSY, "the farm in %s is in use", tenancy->settings->folder);
}

bool tenancy_is_over(const struct tenancy *tenancy) {
    struct pollfd lifeline = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&lifeline, 1, 0) > 0 || folder_is_locked(tenancy->locks, FOLDER_LOCK_SERVED);
}

bool tenancy_is_wanted(const struct tenancy *tenancy) {
    return folder_is_locked(tenancy->locks, FOLDER_LOCK_WANTED);
}

void tenancy_announce(struct tenancy *tenancy, enum error_code code, const char *text) {
    daemon_report(&tenancy->starter, code, text);
    if (code == ERROR_NONE)
        folder_lock(tenancy->locks, FOLDER_LOCK_STARTING, F_UNLCK, false);
}

bool tenancy_reserve_space(const struct tenancy *tenancy, struct error *error) {
    char path[PATH_MAX];
    if (!file_join(path, tenancy->settings->folder, RESERVE_FILE, error))
        return false;
    struct statvfs disk;
    /* Batch jobs leave their farms behind by the thousand. */
    uint64_t size = folder_has(tenancy->settings->folder, FOLDER_CHARTER) ? 0 : RESERVE_SIZE;
    if (statvfs(tenancy->settings->folder, &disk) == 0 && disk.f_blocks > 0)
        size = MIN(size, disk.f_blocks * disk.f_frsize / 4);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool done = file >= 0 &&
                (errno = posix_fallocate(file, 0, (off_t)(size + RESERVE_MARGIN))) == 0 &&
                ftruncate(file, (off_t)size) == 0;
    if (!done) {
        fail_errno(error, "cannot write in %s", tenancy->settings->folder);
        unlink(path);
    }
    file_close(&file);
    return done;
}

void tenancy_yield_space(const struct tenancy *tenancy) {
    folder_remove(tenancy->settings->folder, RESERVE_FILE);
}
