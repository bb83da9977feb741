#include "agent/keeper/leftovers.h"

#include <stdio.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "common/memory.h"

enum {
    NAMED = 5
};

/* /proc may hide another user's process, and so its name. */
static unsigned list(bool out_of_reach, struct buffer *names) {
    struct buffer pids = {0};
    unsigned count = 0;
    tree_descendants(getpid(), &pids);
    BUFFER_EACH (pid, &pids, pid_t) {
        struct procfs_status status = {.name = "?"};
        bool is_alive = procfs_living_status(*pid, &status) || (out_of_reach && !status.state);
        if (!is_alive || tree_is_out_of_reach(*pid) != out_of_reach)
            continue;
        if (++count <= NAMED)
            MUST(buffer_format(names, "%s%s (pid %d)", count > 1 ? ", " : "", status.name, *pid));
    }
    if (count > NAMED)
        MUST(buffer_format(names, ", ..."));
    buffer_free(&pids);
    return count;
}

void leftovers_find(struct leftovers *leftovers) {
    struct buffer names = {0};
    unsigned count = leftovers->count = list(false, &names);
    if (count > 0)
        snprintf(leftovers->warning, sizeof leftovers->warning,
                 "ended %u leftover %s that outlived the task: %s", count,
                 count == 1 ? "process" : "processes", (char *)names.data);
    buffer_free(&names);
}

void leftovers_find_survivors(struct leftovers *survivors) {
    struct buffer names = {0};
    unsigned count = survivors->count = list(true, &names);
    if (count > 0)
        snprintf(survivors->warning, sizeof survivors->warning,
                 "could not end %u %s as another user: %s", count,
                 count == 1 ? "process that runs" : "processes that run", (char *)names.data);
    buffer_free(&names);
}
