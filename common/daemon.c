#include "common/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"

void daemon_start_clean(void) {
    closefrom(STDERR_FILENO + 1);
    int spare;
    do
        spare = open("/dev/null", O_RDWR);
    while (spare >= 0 && spare <= STDERR_FILENO);
    file_close(&spare);

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
}

void daemon_redirect(int descriptor, const char *path) {
    int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0)
        dup2(file, descriptor);
    file_close(&file);
}

int daemon_detach(const char *name) {
    pid_t daemon = fork();
    if (daemon < 0)
        dprintf(STDOUT_FILENO, "%d cannot start %s: %m\n", ERROR_SYSTEM, name);
    if (daemon != 0 || chdir("/") != 0)
        _exit(EXIT_SUCCESS);
    setsid();
    int starter = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    daemon_redirect(STDOUT_FILENO, "/dev/null");
    return starter;
}

void daemon_report(int *starter, enum error_code code, const char *text) {
    if (*starter >= 0)
        dprintf(*starter, "%d %s\n", code, text);
    file_close(starter);
}
