/* Runs the user's gdb in the foreground, connected to the tunnel or on a core.
 *
 * gdb inherits all that it needs as descriptors, so every command that it is given is a constant.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "client/cli/debug/debug.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/search.h"

__asm__(".pushsection .rodata\n"
        "debug_start_script: .incbin \"client/cli/debug/start.gdb\"\n"
        ".byte 0\n"
        ".popsection");
extern const char debug_start_script[] __attribute__((visibility("hidden")));

/* What gdb has as descriptors 3 to 7. The script writes to 4 and 5. */
enum inherited {
    INHERITED_SOCKET,
    INHERITED_COMMANDS,
    INHERITED_DATA,
    INHERITED_SCRIPT,
    INHERITED_MIRROR,
    INHERITED_COUNT,
};

#define MIRROR "/dev/fd/7"

enum {
    FIRST_INHERITED = 3,
};

struct gdb {
    pid_t pid;
    int wait_status;
    const char *core_program; /* NULL for a live task */
    int listener;             /* until gdb connects */
    struct tunnel tunnel;
};

const char *debug_gdb_name(void) {
    const char *chosen = getenv("HALTER_GDB");
    return chosen && *chosen ? chosen : "gdb";
}

static bool refuse(int cause) {
    return console_fail("cannot run %s: %s (install the gdb package, or set HALTER_GDB)",
                        debug_gdb_name(), strerror(cause));
}

bool debug_has_gdb(void) {
    char path[PATH_MAX];
    return search_program(path, debug_gdb_name()) || refuse(ENOENT);
}

/* It stays in this process's group, so that the terminal and Ctrl-C are its own. */
static pid_t spawn(const char *const *arguments, const posix_spawn_file_actions_t *actions) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGQUIT);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t pid;
    int cause = posix_spawnp(&pid, arguments[0], actions, &attributes, (char **)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return cause == 0 || refuse(cause) ? pid : -1;
}

/* gdb connects to a socket only by a path. This one's is removed at once, which leaves the
 * descriptor as the only way to it, for gdb or for anyone else. Sets errno. */
static int open_socket(int *listener) {
    const char *temporary = getenv("TMPDIR");
    char *folder = must_format("%s/halter-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    int inside = mkdtemp(folder) ? open(folder, O_PATH | O_CLOEXEC) : -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/gdb", inside);
    *listener = inside < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int path = -1;
    if (*listener >= 0 && bind(*listener, &address, sizeof address) == 0 &&
        listen(*listener, 1) == 0)
        path = open(address.sun_path, O_PATH | O_CLOEXEC);
    int cause = errno;
    if (inside >= 0)
        file_remove_tree(folder);
    file_close(&inside);
    free(folder);
    errno = cause;
    return path;
}

/* Each ends up above the numbers that they are to take, so that placing one overwrites no other. */
static bool open_inherited(struct gdb *gdb, const struct debuggee *debuggee,
                           int inherited[INHERITED_COUNT]) {
    for (enum inherited i = 0; i < INHERITED_COUNT; i++) {
        int low = i == INHERITED_SOCKET && !gdb->core_program ? open_socket(&gdb->listener)
                  : i == INHERITED_MIRROR && debuggee->has_mirror
                      ? dup(debuggee->mirror.cache.root)
                      : memfd_create("gdb", MFD_CLOEXEC);
        if (low >= 0)
            inherited[i] = fcntl(low, F_DUPFD_CLOEXEC, FIRST_INHERITED + INHERITED_COUNT);
        file_close(&low);
        if (inherited[i] < 0)
            return false;
    }
    return file_write(inherited[INHERITED_SCRIPT], debug_start_script, strlen(debug_start_script));
}

/* One of the script's commands. */
static const char *choose_opening(const halter_task *task) {
    if (halter_task_state(task) != HALTER_HALTED)
        return "halter-open halter-show-own-frame";
    return halter_task_function(task) ? "halter-open halter-go-to-call"
                                      : "halter-open halter-go-to-main";
}

static void list_arguments(const struct gdb *gdb, const struct debuggee *debuggee,
                           struct buffer *arguments) {
    const struct debug_options *options = &debuggee->invocation->debug;
    words_add(arguments, debug_gdb_name());
    words_add(arguments, options->batch ? "--batch" : "--quiet");
    if (debuggee->has_mirror)
        words_add_option(arguments, "--directory", MIRROR);
    if (debuggee->has_mirror && (gdb->core_program || debuggee->mirror.is_sysroot)) {
        words_add_option(arguments, "-ex", "set sysroot " MIRROR);
        words_add_option(arguments, "-ex", "set solib-search-path " MIRROR "/" CACHE_RELATIVE);
    }
    /* The farm notices a broken connection itself, so a slow reply is only slow. */
    words_add_option(arguments, "-ex", "set remotetimeout 120");
    /* Not told that it has attached, gdb takes the task for its own, and ends it on quitting. */
    if (debuggee->is_own)
        words_add_option(arguments, "-ex", "set remote query-attached-packet off");
    words_add_option(arguments, "-x", "/dev/fd/6");
    if (gdb->core_program) {
        words_add_option(arguments, "--se", gdb->core_program);
        words_add_option(arguments, "-ex", "halter-open-core");
    } else {
        words_add_option(arguments, "-ex", choose_opening(debuggee->task));
    }
    words_add_all(arguments, words_of(&options->script));
}

static bool start(struct gdb *gdb, const struct debuggee *debuggee) {
    int inherited[INHERITED_COUNT] = {-1, -1, -1, -1, -1};
    if (open_inherited(gdb, debuggee, inherited)) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        for (int i = 0; i < INHERITED_COUNT; i++)
            posix_spawn_file_actions_adddup2(&actions, inherited[i], FIRST_INHERITED + i);
        struct buffer arguments = {0};
        list_arguments(gdb, debuggee, &arguments);
        gdb->pid = spawn(words_of(&arguments), &actions);
        buffer_free(&arguments);
        posix_spawn_file_actions_destroy(&actions);
    } else {
        console_fail("cannot make a socket for gdb in the temporary folder: %s", strerror(errno));
    }
    for (int i = 0; i < INHERITED_COUNT; i++)
        file_close(&inherited[i]);
    return gdb->pid > 0;
}

static void wake(UNUSED int signal) {
}

static void leave_signals_to_gdb(void) {
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGCHLD, wake);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
}

/* Returns whether gdb has exited. It may stay on for long after the tunnel has closed. */
static bool serve(struct gdb *gdb, struct debuggee *debuggee) {
    struct tunnel *tunnel = &gdb->tunnel;
    struct pollfd watched = {.fd = gdb->listener, .events = POLLIN};
    while (debuggee_hear(debuggee)) {
        if (waitpid(gdb->pid, &gdb->wait_status, WNOHANG) == gdb->pid)
            return true;
        if (gdb->listener >= 0 && watched.revents) {
            tunnel->from = tunnel->to = accept4(gdb->listener, NULL, NULL, SOCK_CLOEXEC);
            file_close(&gdb->listener);
            watched.revents = 0;
        }
        if (tunnel->stream)
            tunnel_pump(tunnel, watched.revents != 0);
        if (!tunnel->stream)
            file_close(&tunnel->from);
        watched.fd = gdb->listener >= 0 ? gdb->listener : tunnel->from;
        debuggee_await(debuggee, &watched, 1);
    }
    return false;
}

static int run(struct gdb *gdb, struct debuggee *debuggee) {
    leave_signals_to_gdb();
    bool exited = console_flush() && start(gdb, debuggee) && serve(gdb, debuggee);

    /* The tunnel goes first, or gdb would detach on its way out, and let the task run. */
    tunnel_close(&gdb->tunnel);
    file_close(&gdb->tunnel.from);
    file_close(&gdb->listener);
    if (gdb->pid > 0 && !exited) {
        kill(gdb->pid, SIGTERM);
        TEMP_FAILURE_RETRY(waitpid(gdb->pid, NULL, 0));
    }
    if (!exited || gdb->tunnel.failed)
        return STATUS_ERROR;
    return WIFSIGNALED(gdb->wait_status) ? STATUS_SIGNAL + WTERMSIG(gdb->wait_status)
                                         : WEXITSTATUS(gdb->wait_status);
}

int debug_in_gdb(struct debuggee *debuggee) {
    struct gdb gdb = {.listener = -1, .tunnel = {.from = -1, .to = -1}};
    halter_error error;
    /* valgrind lists no libraries, so the proxy learns of each only if gdb asks it for that. */
    debuggee->mirror.is_sysroot = halter_task_debugger(debuggee->task) != HALTER_DEBUGGER_VALGRIND;
    debuggee_open_mirror(debuggee, debuggee->asked_for);
    if (!tunnel_open(&gdb.tunnel, debuggee, &error)) {
        command_report(&error);
        return STATUS_ERROR;
    }
    return run(&gdb, debuggee);
}

int debug_core_in_gdb(struct debuggee *debuggee, const char *program) {
    char *path = must_format(MIRROR "%s", program);
    struct gdb gdb = {.core_program = path, .listener = -1, .tunnel = {.from = -1, .to = -1}};
    int status = run(&gdb, debuggee);
    free(path);
    return status;
}
