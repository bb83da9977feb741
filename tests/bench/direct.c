#include "direct.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

size_t direct_run(const char *const command[], char *output, size_t capacity) {
    int ends[2];
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0 || posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
        posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ) != 0)
        errx(1, "cannot start %s", command[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    int status;
    ssize_t size = read(ends[0], output, capacity);
    if (size < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", command[0]);
    close(ends[0]);
    return (size_t)size;
}
