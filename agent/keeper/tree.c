#include "agent/keeper/tree.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/memory.h"

static void read_children(pid_t parent, struct buffer *pids) {
    struct buffer threads = {0};
    struct buffer text = {0};
    procfs_threads(parent, &threads);
    BUFFER_EACH (thread, &threads, pid_t) {
        char name[48];
        snprintf(name, sizeof name, "task/%d/children", *thread);
        if (!procfs_read(parent, name, &text))
            continue;
        char *next = (char *)text.data;
        for (pid_t child; (child = (pid_t)strtol(next, &next, 10)) > 0;)
            MUST(buffer_append(pids, &child, sizeof child));
    }
    buffer_free(&text);
    buffer_free(&threads);
}

struct kinship {
    pid_t parent;
    pid_t child;
};

/* Only a kernel built with CONFIG_PROC_CHILDREN lists children. On another, this appends the
 * kinship of every process. */
static void take_census(struct buffer *census) {
    if (access("/proc/thread-self/children", R_OK) == 0)
        return;
    struct buffer everyone = {0};
    procfs_processes(&everyone);
    BUFFER_EACH (pid, &everyone, pid_t) {
        struct procfs_status status;
        if (procfs_status(*pid, &status))
            MUST(buffer_append(census, &(struct kinship){status.parent, *pid},
                               sizeof(struct kinship)));
    }
    buffer_free(&everyone);
}

static void find_children(const struct buffer *census, pid_t parent, struct buffer *pids) {
    const struct kinship *kinships = BUFFER_ITEMS(census, struct kinship);
    if (census->size == 0)
        read_children(parent, pids);
    for (size_t i = 0; i < BUFFER_COUNT(census, struct kinship); i++)
        if (kinships[i].parent == parent)
            MUST(buffer_append(pids, &kinships[i].child, sizeof(pid_t)));
}

void tree_children(pid_t parent, struct buffer *pids) {
    struct buffer census = {0};
    take_census(&census);
    find_children(&census, parent, pids);
    buffer_free(&census);
}

void tree_descendants(pid_t ancestor, struct buffer *pids) {
    struct buffer census = {0};
    take_census(&census);
    size_t next = BUFFER_COUNT(pids, pid_t);
    find_children(&census, ancestor, pids);
    for (; next < BUFFER_COUNT(pids, pid_t); next++)
        find_children(&census, BUFFER_ITEMS(pids, pid_t)[next], pids);
    buffer_free(&census);
}

bool tree_lists(const struct buffer *pids, pid_t pid) {
    BUFFER_EACH (listed, pids, pid_t)
        if (*listed == pid)
            return true;
    return false;
}

void tree_signal(pid_t group, int signal) {
    struct buffer pids = {0};
    tree_descendants(getpid(), &pids);
    /* The group's number is known to be ours only while it has a member. */
    bool group_signalled = false;
    BUFFER_EACH (pid, &pids, pid_t) {
        if (getpgid(*pid) != group)
            kill(*pid, signal);
        else if (!group_signalled)
            group_signalled = killpg(group, signal) == 0;
    }
    buffer_free(&pids);
}

bool tree_is_out_of_reach(pid_t pid) {
    return kill(pid, 0) < 0 && errno == EPERM;
}

bool tree_has_child_in_reach(void) {
    struct buffer pids = {0};
    bool found = false;
    tree_children(getpid(), &pids);
    BUFFER_EACH (pid, &pids, pid_t)
        found = found || !tree_is_out_of_reach(*pid);
    buffer_free(&pids);
    return found;
}
