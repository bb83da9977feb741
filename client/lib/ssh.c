#include "client/lib/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/launch.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/search.h"
#include "common/text.h"

#define CHUNK (64 * KIB)
#define PARTING (2 * SECOND)

/* The gateway runs under a login shell, whose PATH and modules are those that the user knows. csh
 * cannot be both that and given a command. This reads alike to sh, csh and fish. */
#define REMOTE_COMMAND                                                                             \
    "exec sh -c 'case $SHELL in *csh) ;; *) set -- -l ;; esac; "                                   \
    "exec \"$SHELL\" \"$@\" -c \"exec halter gateway\"'"

bool ssh_check_host(const char *host, struct error *error) {
    bool is_plain = host[0] != '-' && !host[strspn(host, ALPHANUMERIC "._-+@:/%[]")];
    return (is_plain && strlen(host) <= NAME_MAX && !strstr(host, "@-")) ||
           fail(error, ERROR_INVALID, "'%.200s' is not [USER@]HOST, as ssh needs", host);
}

/* Returns its pid, or else -1 with errno set. Signals are blocked until the leash has seen to them.
 */
static pid_t spawn(const char *const *arguments, int stream, int stderr_pipe) {
    /* In a caller that has closed its own stderr, that may be the stream's number. */
    int copy = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0)
        return -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid = -1;
    int cause = posix_spawn_file_actions_adddup2(&actions, stderr_pipe, STDERR_FILENO);
    for (int descriptor = STDIN_FILENO; !cause && descriptor <= STDOUT_FILENO; descriptor++)
        cause = posix_spawn_file_actions_adddup2(&actions, copy, descriptor);
    if (!cause)
        cause = posix_spawn(&pid, arguments[0], &actions, &attributes, (char **)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(copy);
    errno = cause;
    return cause ? -1 : pid;
}

static bool watch(const struct ssh *ssh, int operation, int descriptor, uint32_t events) {
    return epoll_ctl(ssh->poller, operation, descriptor, &(struct epoll_event){events, {0}}) == 0;
}

static void discard(const struct ssh *ssh, int *descriptor) {
    watch(ssh, EPOLL_CTL_DEL, *descriptor, 0);
    file_close(descriptor);
}

bool ssh_start(struct ssh *ssh, bool may_prompt, struct error *error) {
    char path[PATH_MAX];
    if (!search_program(path, "ssh"))
        return fail(error, ERROR_SYSTEM, "there is no ssh on PATH (install openssh-client)");
    char leash[PATH_MAX];
    if (!launch_locate(leash, "halter-leash", error))
        return false;
    /* The user's settings hold, but for those that are about an interactive session. */
    const char *arguments[16] = {leash,
                                 path,
                                 "ssh",
                                 "-Tax",
                                 "-oClearAllForwardings=yes",
                                 "-oRemoteCommand=none",
                                 "-oPermitLocalCommand=no",
                                 "-oServerAliveInterval=10"};
    size_t count = 0;
    while (arguments[count])
        count++;
    if (!may_prompt) {
        arguments[count++] = "-oBatchMode=yes";
        arguments[count++] = "-oConnectTimeout=15";
    }
    arguments[count++] = "--";
    arguments[count++] = ssh->host;
    arguments[count] = REMOTE_COMMAND;

    int ends[2] = {-1, -1};
    int pipe_ends[2] = {-1, -1};
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
        pipe2(pipe_ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 &&
        fcntl(pipe_ends[0], F_SETFL, O_NONBLOCK) == 0 &&
        watch(ssh, EPOLL_CTL_ADD, ends[0], EPOLLIN) &&
        watch(ssh, EPOLL_CTL_ADD, pipe_ends[0], EPOLLIN))
        pid = spawn(arguments, ends[1], pipe_ends[1]);
    file_close(&ends[1]);
    file_close(&pipe_ends[1]);
    if (pid < 0) {
        fail_errno(error, "cannot run ssh");
        discard(ssh, &ends[0]);
        discard(ssh, &pipe_ends[0]);
        return false;
    }
    ssh->pid = pid;
    ssh->stream = ends[0];
    ssh->stderr_pipe = pipe_ends[0];
    ssh->is_congested = false;
    return true;
}

void ssh_flush(struct ssh *ssh) {
    struct buffer *outgoing = &ssh->outgoing;
    for (ssize_t count; outgoing->size > 0; buffer_consume(outgoing, (size_t)count)) {
        if ((count = send(ssh->stream, outgoing->data, outgoing->size, MSG_NOSIGNAL)) >= 0)
            continue;
        if (errno == EAGAIN)
            break;
        count = (ssize_t)outgoing->size; /* it has gone, as the next read will show */
    }
    if (ssh->is_congested != (outgoing->size > 0)) {
        ssh->is_congested = outgoing->size > 0;
        watch(ssh, EPOLL_CTL_MOD, ssh->stream, ssh->is_congested ? EPOLLIN | EPOLLOUT : EPOLLIN);
    }
}

static bool take_in(int descriptor, struct buffer *buffer) {
    uint8_t *room = buffer_reserve(buffer, CHUNK);
    ssize_t count = room ? read(descriptor, room, CHUNK) : 0;
    buffer->size += (size_t)MAX(count, 0);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

static void take_remarks(struct ssh *ssh) {
    if (ssh->remarks.size > CHUNK)
        buffer_consume(&ssh->remarks, ssh->remarks.size - CHUNK);
    if (ssh->stderr_pipe >= 0 && !take_in(ssh->stderr_pipe, &ssh->remarks))
        discard(ssh, &ssh->stderr_pipe);
}

bool ssh_pump(struct ssh *ssh) {
    ssh_flush(ssh);
    take_remarks(ssh);
    return take_in(ssh->stream, &ssh->incoming);
}

int ssh_stop(struct ssh *ssh) {
    if (!ssh->pid)
        return -1;
    ssh_flush(ssh);
    shutdown(ssh->stream, SHUT_WR);
    int status = -1;
    int64_t deadline = clock_now() + PARTING;
    /* It is signalled only while it is known to be unreaped, since the host may reap it first. */
    while (waitpid(ssh->pid, &status, WNOHANG) == 0) {
        if (clock_now() >= deadline)
            kill(ssh->pid, SIGKILL);
        ssh->incoming.size = 0;
        take_in(ssh->stream, &ssh->incoming);
        poll(NULL, 0, 1);
    }
    take_remarks(ssh);
    discard(ssh, &ssh->stream);
    discard(ssh, &ssh->stderr_pipe);
    buffer_free(&ssh->incoming);
    buffer_free(&ssh->outgoing);
    ssh->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
