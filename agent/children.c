#include "agent/children.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/keeper/tree.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/process.h"
#include <string.h>
#include <sys/socket.h>

/* A stray's own children become strays when it dies, so each round goes one level deeper. */
static void kill_strays(struct children *children) {
    struct buffer pids = {0};
    tree_children(getpid(), &pids);
    children->strays = 0;
    BUFFER_EACH (pid, &pids, pid_t) {
        if (!INDEX_FIND(&children->by_pid, (uint64_t)*pid, struct child, pid) &&
            !tree_lists(&children->inherited, *pid))
            children->strays += kill(*pid, SIGKILL) == 0;
    }
    buffer_free(&pids);
}

static void reap(uv_signal_t *handle, UNUSED int signal) {
    struct children *children = CONTAINER_OF(handle, struct children, on_child);
    bool orphans = children->strays > 0;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct child *child = INDEX_FIND(&children->by_pid, (uint64_t)pid, struct child, pid);
        if (child) {
            index_remove(&children->by_pid, &child->pid);
            child->pid = 0;
            orphans = orphans || status != 0;
            child->exited(child, status);
        }
    }
    if (orphans)
        kill_strays(children);
    if (children->strays == 0)
        children->swept(children);
}

void children_start(struct children *children, uv_loop_t *loop, void (*swept)(struct children *)) {
    *children = (struct children){.swept = swept};
    tree_children(getpid(), &children->inherited);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    uv_signal_init(loop, &children->on_child);
    uv_signal_start(&children->on_child, reap, SIGCHLD);
}

void children_stop(struct children *children) {
    uv_close((uv_handle_t *)&children->on_child, NULL);
    index_clear(&children->by_pid);
    buffer_free(&children->inherited);
}

bool children_spawn(struct children *children, struct child *child, const char *const *arguments,
                    const int *descriptors, size_t descriptor_count, struct error *error) {
    pid_t pid = process_spawn(arguments, descriptors, descriptor_count, error);
    if (pid < 0)
        return false;
    child->pid = (uint64_t)pid;
    MUST(index_add(&children->by_pid, &child->pid));
    return true;
}

int children_spawn_joined(struct children *children, struct child *child,
                          const char *const *arguments, int *descriptors, size_t descriptor_count,
                          size_t at, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, "cannot start %s", basename(arguments[0]));
        return -1;
    }
    descriptors[at] = ends[1];
    if (!children_spawn(children, child, arguments, descriptors, descriptor_count, error))
        file_close(&ends[0]);
    close(ends[1]);
    return ends[0];
}
