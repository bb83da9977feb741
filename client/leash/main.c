/* halter-leash PATH ARG0 ARG...: runs that program, which lives no longer than the caller, and ends
 * as it does. It is started with all signals blocked.
 *
 * libhalter starts ssh through it, because posix_spawn can arrange neither that nor an ignored
 * signal. ssh stays in the caller's process group, to be able to ask for a password. But Ctrl-C is
 * for the caller, who needs the connection to cancel a job or interrupt one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become(char **arguments, pid_t leash) {
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    static const sigset_t none;
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == leash) {
        execv(arguments[0], arguments + 1);
        perror(arguments[0]);
    }
    _exit(EXIT_FAILURE);
}

/* The kernel tells of the end of the thread that started this, and a client may outlive that. So
 * its signal is only a reason to look whether the whole process has gone. */
static int follow(pid_t program, pid_t caller) {
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    int status = 0;
    while (waitpid(program, &status, WNOHANG) == 0) {
        if (getppid() != caller)
            return EXIT_FAILURE;
        sigwaitinfo(&news, NULL);
    }
    if (WIFSIGNALED(status))
        raise(SIGKILL);
    return WEXITSTATUS(status);
}

int main(int count, char **arguments) {
    if (count < 3) {
        fputs("halter-leash is for libhalter to start\n", stderr);
        return EXIT_FAILURE;
    }
    pid_t caller = getppid();
    pid_t leash = getpid();
    closefrom(STDERR_FILENO + 1);
    signal(SIGCHLD, SIG_DFL);
    pid_t program = fork();
    if (program < 0) {
        perror(arguments[1]);
        return EXIT_FAILURE;
    }
    if (program == 0)
        become(arguments + 1, leash);
    closefrom(STDIN_FILENO);
    return follow(program, caller);
}
