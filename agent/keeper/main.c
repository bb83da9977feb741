/* halter-keeper FOLDER: runs one task at a time for an agent. frame.h says how it is started.
 *
 * It is one loop around poll, and no descriptor in it blocks, so the lease is kept whatever becomes
 * of the agent. It leaves only when nothing that it may kill is left of its task. attempt.h is the
 * place to go on from here, and calls/host.h if the task is a function call. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/keeper/calls/host.h"
#include "agent/keeper/command.h"
#include "agent/keeper/estate.h"
#include "agent/keeper/footprint.h"
#include "agent/keeper/frame.h"
#include "agent/keeper/news.h"
#include "agent/keeper/successor.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "proto/model/codec.h"

/* Room for the names of the keeper's files within the folder. */
#define FOLDER_LENGTH_LIMIT (PATH_MAX - 64)

struct keeper {
    int signals;
    struct buffer incoming;
    struct buffer outgoing;
    struct attempt attempt;
    struct successor successor;
    struct news news;
    struct host host;
    struct estate estate;
    bool is_seated;
    bool leaving;
    bool orphaned; /* the lifeline has closed */
};

/* Tasks inherit the keeper's dispositions, so it has none of its own: it blocks signals, and reads
 * them from the descriptor that this returns. */
static int take_signals(void) {
    /* sigaction refuses the C library's own two signals, which posix_spawn leaves ignored. */
    static const struct sigaction by_default;
    for (int signal = 1; signal < NSIG; signal++)
        syscall(SYS_rt_sigaction, signal, &by_default, NULL, NSIG / CHAR_BIT);

    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    static const int harmless[] = {SIGPIPE, SIGXFSZ, SIGCONT, SIGTSTP,
                                   SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&set, faults[i]);
    sigprocmask(SIG_SETMASK, &set, NULL);
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        sigdelset(&set, harmless[i]);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Leaves nothing for a task to inherit, but for an empty stdin. */
static bool take_descriptors(bool is_seated) {
    int nothing = open("/dev/null", is_seated ? O_RDONLY | O_CLOEXEC : O_RDONLY);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0)
        return false;
    if (!is_seated)
        closefrom(KEEPER_LOCK + 1);
    return fcntl(KEEPER_SOCKET, F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(KEEPER_LOCK, F_SETFD, FD_CLOEXEC) == 0;
}

static void leave(struct keeper *keeper, const struct error *cause) {
    keeper->leaving = true;
    attempt_abandon(&keeper->attempt, cause);
}

static void lose_agent(struct keeper *keeper) {
    keeper->orphaned = true;
    leave(keeper, NULL);
}

static void take_signal(struct keeper *keeper, const struct signalfd_siginfo *received) {
    if (received->ssi_signo == SIGCHLD) {
        attempt_reap(&keeper->attempt);
    } else if (!keeper->is_seated) {
        struct error cause;
        fail(&cause, ERROR_SYSTEM, "its keeper was stopped by signal %u (%s)", received->ssi_signo,
             strsignal((int)received->ssi_signo));
        leave(keeper, &cause);
    }
}

static void read_signals(struct keeper *keeper) {
    struct signalfd_siginfo signals[4];
    ssize_t size = read(keeper->signals, signals, sizeof signals);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *signals; i++)
        take_signal(keeper, &signals[i]);
}

static void obey(struct keeper *keeper, Keeper__Command *command) {
    if (successor_obey(&keeper->successor, &keeper->attempt, command, &keeper->outgoing))
        return;
    if (command->body_case == KEEPER__COMMAND__BODY_START)
        estate_note(&keeper->estate, command->start);
    if (!host_obey(&keeper->host, &keeper->attempt, command))
        command_obey(&keeper->attempt, command);
}

static void read_commands(struct keeper *keeper) {
    bool connected = frame_receive(KEEPER_SOCKET, &keeper->incoming);
    Keeper__Command *command;
    while ((command = frame_take(&keeper->incoming, &keeper__command__descriptor)))
        obey(keeper, command);
    if (!connected)
        lose_agent(keeper);
}

static void wait_for_events(struct keeper *keeper) {
    enum {
        SOCKET,
        SIGNALS,
        HOST,
        PIPES
    };
    struct pollfd waits[PIPES + CAPTURE_PIPES] = {
        [SOCKET] = {.fd =
                        keeper->orphaned || host_is_in_the_way(&keeper->host) ? -1 : KEEPER_SOCKET,
                    .events = keeper->outgoing.size ? POLLIN | POLLOUT : POLLIN},
        [SIGNALS] = {.fd = keeper->signals, .events = POLLIN},
        [HOST] = host_prepare(&keeper->host, &keeper->attempt),
    };
    capture_prepare(&keeper->attempt.capture, &waits[PIPES]);
    /* What a host's threads print between calls stays in the pipes, for the next. */
    int count =
        keeper->host.stage == HOST_RESTING
            ? poll(waits, PIPES, -1)
            : poll(waits, COUNT_OF(waits), clock_timeout(attempt_deadline(&keeper->attempt)));
    host_close_desk(&keeper->host, &keeper->attempt);
    if (count <= 0)
        return;
    capture_read_pipes(&keeper->attempt.capture, &waits[PIPES]);
    if (waits[SOCKET].revents & ~POLLOUT)
        read_commands(keeper);
    if (waits[SIGNALS].revents)
        read_signals(keeper);
}

static void take_turn(struct keeper *keeper) {
    struct attempt *attempt = &keeper->attempt;
    struct host *host = &keeper->host;
    if (host_advance(host, attempt, clock_now())) {
        news_finish(&keeper->news, attempt, false, &keeper->outgoing);
        host_rest(host, attempt);
    }
    bool tick = host->stage != HOST_RESTING && attempt_advance(attempt, clock_now());
    host_follow(host, attempt, tick);
    /* They are still its children, and would be taken for the next task's. */
    keeper->leaving |= attempt->progress.survivors.count > 0;
    if (host_is_off_duty(host) || host->is_dismissed) {
        keeper->leaving |= host_sweep(host, attempt);
    } else if (attempt->progress.phase == PHASE_ENDED) {
        if (keeper->orphaned)
            estate_settle(&keeper->estate, attempt);
        keeper->leaving = keeper->leaving || keeper->is_seated || footprint_has_grown();
        news_finish(&keeper->news, attempt, keeper->leaving, &keeper->outgoing);
        attempt_forget(attempt);
    } else if (attempt->progress.phase != PHASE_IDLE) {
        news_update(&keeper->news, attempt, tick, &keeper->outgoing);
        if (tick)
            successor_give_back(&keeper->successor, &keeper->outgoing);
    }
    if (!keeper->orphaned && !frame_send(KEEPER_SOCKET, &keeper->outgoing))
        lose_agent(keeper);
}

/* False unless a successor has begun, which then needs a turn to be launched. */
static bool begin_successor(struct keeper *keeper) {
    if (keeper->leaving || keeper->attempt.progress.phase != PHASE_IDLE || !keeper->successor.start)
        return false;
    obey(keeper, successor_take(&keeper->successor));
    return true;
}

static void say_farewell(struct keeper *keeper) {
    struct pollfd wait = {.fd = KEEPER_SOCKET, .events = POLLOUT};
    while (!keeper->orphaned && keeper->outgoing.size && poll(&wait, 1, -1) > 0)
        keeper->orphaned = !frame_send(KEEPER_SOCKET, &keeper->outgoing);
}

int main(int argc, char **argv) {
    static char folder[PATH_MAX];
    static struct keeper keeper;
    keeper.is_seated = argc == 3 && strcmp(argv[2], KEEPER_SEATED) == 0;
    if (argc != 2 + keeper.is_seated || !take_descriptors(keeper.is_seated)) {
        log_error("halter-keeper is for `halter agent` to start");
        return EXIT_FAILURE;
    }
    if (!realpath(argv[1], folder) || strlen(folder) > FOLDER_LENGTH_LIMIT) {
        log_error("a keeper cannot use the folder %s: %s", argv[1],
                  strerror(strlen(folder) > FOLDER_LENGTH_LIMIT ? ENAMETOOLONG : errno));
        return EXIT_FAILURE;
    }
    keeper.signals = take_signals();
    if (keeper.signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) {
        log_error("a keeper cannot supervise processes here: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    umask(S_IRWXG | S_IRWXO);
    pid_t agent = getppid();
    attempt_init(&keeper.attempt, folder);
    keeper.host.outgoing = &keeper.outgoing;
    footprint_has_grown();

    while (!keeper.leaving || keeper.attempt.progress.phase != PHASE_IDLE) {
        if (!begin_successor(&keeper))
            wait_for_events(&keeper);
        take_turn(&keeper);
    }

    say_farewell(&keeper);
    attempt_free(&keeper.attempt);
    codec_free(successor_take(&keeper.successor));
    estate_free(&keeper.estate, getppid() != agent);
    buffer_free(&keeper.incoming);
    buffer_free(&keeper.outgoing);
    return EXIT_SUCCESS;
}
