#include "common/process.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"

pid_t process_spawn(const char *const *arguments, const int *descriptors, size_t descriptor_count,
                    struct error *error) {
    assert(descriptor_count <= PROCESS_MAX_DESCRIPTORS);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int copies[PROCESS_MAX_DESCRIPTORS];
    int cause = 0;
    for (int i = 0; i < (int)descriptor_count; i++) {
        /* A low descriptor is copied first, or placing an earlier one could overwrite it. */
        int source = descriptors[i];
        bool low = source >= 0 && source < i;
        copies[i] = low ? fcntl(source, F_DUPFD_CLOEXEC, PROCESS_MAX_DESCRIPTORS) : -1;
        int result = source < 0
                         ? posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0)
                         : posix_spawn_file_actions_adddup2(&actions, low ? copies[i] : source, i);
        cause = cause ? cause : result;
    }

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t pid = -1;
    if (cause == 0)
        cause = posix_spawn(&pid, arguments[0], &actions, &attributes, (char **)arguments, environ);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < descriptor_count; i++)
        file_close(&copies[i]);
    if (cause == 0)
        return pid;
    errno = cause;
    fail_errno(error, "cannot run %s", arguments[0]);
    return -1;
}

void process_describe_end(const char *name, int wait_status, int complaints, struct error *how) {
    char said[300] = {0};
    ssize_t size = read(complaints, said, sizeof said - 1);
    for (ssize_t i = 0; i < size; i++)
        if ((uint8_t)said[i] < ' ')
            said[i] = i + 1 < size ? ' ' : '\0';
    if (WIFSIGNALED(wait_status))
        fail(how, ERROR_SYSTEM, "%s died (%s)", name, strsignal(WTERMSIG(wait_status)));
    else
        fail(how, ERROR_SYSTEM, "%s exited with status %d%s%s", name, WEXITSTATUS(wait_status),
             said[0] ? ": " : "", said);
}

bool process_sibling(char path[PATH_MAX], const char *name, struct error *error) {
    char self[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return fail_errno(error, "cannot find %s without /proc", name);
    return file_join(path, dirname(self), name, error);
}
