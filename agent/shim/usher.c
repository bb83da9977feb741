#include "agent/shim/usher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/exit_status.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/process.h"

/* ---- The usher */

static _Noreturn void exit_as(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(wait_status));
        prctl(PR_SET_DUMPABLE, 0); /* or its core would replace the rank's */
        signal(WTERMSIG(wait_status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        raise(WTERMSIG(wait_status));
    }
    _exit(WEXITSTATUS(wait_status));
}

static _Noreturn void become_rank(char **command, const sigset_t *mask) {
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    dprintf(STDERR_FILENO, "halter: cannot run %s: %s\n", command[0], strerror(cause));
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* It keeps the launcher's descriptors open to the end. A launcher that saw one close sooner would
 * take that for a failure, and never learn the rank's own status. */
static _Noreturn void attend(int socket, int signals, char **command, const sigset_t *mask) {
    for (;;) {
        struct pollfd waits[] = {{.fd = socket, .events = POLLIN},
                                 {.fd = signals, .events = POLLIN}};
        poll(waits, COUNT_OF(waits), -1);
        struct signalfd_siginfo received;
        if (waits[1].revents && read(signals, &received, sizeof received) > 0)
            send(socket, &received.ssi_signo, sizeof received.ssi_signo, MSG_NOSIGNAL);
        if (!waits[0].revents)
            continue;
        struct usher_word word;
        ssize_t size = recv(socket, &word, sizeof word, 0);
        if (size < 0 && errno == ECONNRESET)
            continue; /* it left a signal unread, and its last word is still to come */
        if (size != sizeof word) {
            dprintf(STDERR_FILENO, "halter: a rank's agent was killed, and the rank with it\n");
            _exit(STATUS_ERROR);
        }
        if (word.kind == USHER_EXIT)
            exit_as(word.wait_status);
        if (word.kind == USHER_RUN_ALONE)
            become_rank(command, mask);
        dprintf(STDERR_FILENO, "halter: %s\n", word.text);
    }
}

/* ---- The agent's end */

static bool list_descriptors(struct buffer *descriptors, struct error *error) {
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return fail_errno(error, "cannot list the launcher's descriptors");
    for (const struct dirent *entry; (entry = readdir(listing));) {
        uint32_t descriptor = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && (int)descriptor != dirfd(listing))
            MUST(buffer_append(descriptors, &descriptor, sizeof descriptor));
    }
    closedir(listing);
    return true;
}

/* All are copied before any is closed, so no copy has a number that is wanted. */
static void move_aside(struct usher *usher) {
    const uint32_t *wanted = BUFFER_ITEMS(&usher->wanted, uint32_t);
    size_t count = BUFFER_COUNT(&usher->wanted, uint32_t);
    for (size_t i = 0; i < count; i++) {
        int copy = fcntl((int)wanted[i], F_DUPFD_CLOEXEC, PROCESS_MAX_DESCRIPTORS);
        MUST(copy >= 0 && buffer_append(&usher->held, &copy, sizeof copy));
    }
    for (size_t i = 0; i < count; i++)
        close((int)wanted[i]);
    int spare;
    do
        spare = open("/dev/null", O_RDWR);
    while (spare >= 0 && spare <= STDERR_FILENO);
    file_close(&spare);
}

static void note_circumstances(struct usher *usher) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    wire__limit__init(&usher->open_files);
    usher->open_files.resource = WIRE__LIMIT__RESOURCE__OPEN_FILES;
    usher->open_files.value = limit.rlim_cur;
    usher->limits = &usher->open_files;
    usher->umask = umask(S_IRWXG | S_IRWXO);
    file_raise_limit();
}

bool usher_part(struct usher *usher, char **command, struct error *error) {
    *usher = (struct usher){.launcher = getppid()};
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigdelset(&all, SIGCHLD);
    sigprocmask(SIG_SETMASK, &all, &mask);
    if (!list_descriptors(&usher->wanted, error))
        return false;
    int ends[2];
    int signals = signalfd(-1, &all, SFD_CLOEXEC);
    pid_t child = -1;
    if (signals < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
        (child = fork()) < 0)
        return fail_errno(error, "cannot start an agent for this rank");
    close(child > 0 ? ends[0] : ends[1]);
    if (child > 0)
        attend(ends[1], signals, command, &mask);

    close(signals);
    setsid();
    signal(SIGCHLD, SIG_DFL);
    usher->socket = ends[0];
    note_circumstances(usher);
    move_aside(usher);
    return true;
}

void usher_bequeath(struct usher *usher) {
    BUFFER_EACH (held, &usher->held, int)
        fcntl(*held, F_SETFD, 0);
}

void usher_hand_over(struct usher *usher, Keeper__Start *start) {
    Keeper__Heritage *heritage = start->heritage = &usher->heritage;
    keeper__heritage__init(heritage);
    heritage->held = BUFFER_ITEMS(&usher->held, uint32_t);
    heritage->wanted = BUFFER_ITEMS(&usher->wanted, uint32_t);
    heritage->n_held = heritage->n_wanted = BUFFER_COUNT(&usher->held, uint32_t);
    for (size_t i = 0; i < heritage->n_held; i++)
        close((int)heritage->held[i]);
    start->umask = usher->umask;
    start->limits = &usher->limits;
    start->n_limits = 1;
}

int usher_hear(struct usher *usher) {
    uint32_t signal;
    return recv(usher->socket, &signal, sizeof signal, 0) == sizeof signal ? (int)signal : SIGKILL;
}

bool usher_was_bypassed(const struct usher *usher, int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    siginfo_t pending;
    return sigtimedwait(&set, &pending, &(struct timespec){0}) == signal &&
           pending.si_pid == usher->launcher;
}

void usher_say(struct usher *usher, const char *format, ...) {
    struct usher_word word = {.kind = USHER_SAY};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    send(usher->socket, &word, sizeof word, MSG_NOSIGNAL);
}

void usher_dismiss(struct usher *usher, const struct usher_word *last) {
    send(usher->socket, last, sizeof *last, MSG_NOSIGNAL);
    file_close(&usher->socket);
    buffer_free(&usher->held);
    buffer_free(&usher->wanted);
}
