#include "agent/debug/gdbserver.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/process.h"
#include "common/search.h"

bool gdbserver_locate(char path[PATH_MAX], struct error *error) {
    const char *chosen = getenv("HALTER_GDBSERVER");
    if (chosen && *chosen)
        return search_program(path, chosen) ||
               fail(error, ERROR_NOT_FOUND,
                    "there is no gdbserver at %s, which the agent's HALTER_GDBSERVER names",
                    chosen);
    char bundled[PATH_MAX];
    return (process_sibling(bundled, "gdbserver", NULL) && search_program(path, bundled)) ||
           search_program(path, "gdbserver") ||
           fail(error, ERROR_NOT_FOUND,
                "there is no gdbserver in the agent's PATH (install the gdbserver package there, "
                "or set HALTER_GDBSERVER)");
}

bool gdbserver_start(struct gdbserver *server, struct children *children, struct lines *lines,
                     pid_t process, struct error *error) {
    char path[PATH_MAX];
    char pid[16];
    snprintf(pid, sizeof pid, "%d", process);
    const char *const arguments[] = {path, "--once", "--attach", "-", pid, NULL};
    int protocol[2] = {-1, -1};
    int complaints[2] = {-1, -1};

    /* Its stderr is read only at the end, so it is one that drops what does not fit. */
    bool started = gdbserver_locate(path, error) &&
                   ((socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, protocol) == 0 &&
                     pipe2(complaints, O_CLOEXEC | O_NONBLOCK) == 0) ||
                    fail_errno(error, "cannot start gdbserver")) &&
                   children_spawn(children, &server->child, arguments,
                                  (int[]){protocol[1], protocol[1], complaints[1]}, 3, error);
    file_close(&protocol[1]);
    file_close(&complaints[1]);
    if (!started) {
        file_close(&protocol[0]);
        file_close(&complaints[0]);
        return false;
    }
    server->line = line_adopt(lines, protocol[0]);
    server->complaints = complaints[0];
    return true;
}

void gdbserver_hang_up(struct gdbserver *server) {
    line_hang_up(server->line, NULL);
    server->line = NULL;
}

void gdbserver_kill(struct gdbserver *server) {
    if (server->child.pid != 0)
        kill((pid_t)server->child.pid, SIGKILL);
}

void gdbserver_finish(struct gdbserver *server, int wait_status, struct error *how) {
    process_describe_end("gdbserver", wait_status, server->complaints, how);
    file_close(&server->complaints);
    line_close(server->line);
    server->line = NULL;
}
