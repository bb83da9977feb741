#include "agent/keeper/leftovers.h"

#include <stdio.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "common/memory.h"

enum {
    NAMED = 5
};

void leftovers_find(struct leftovers *leftovers) {
    struct buffer pids = {0};
    struct buffer names = {0};
    unsigned count = 0;
    tree_descendants(getpid(), &pids);
    BUFFER_EACH (pid, &pids, pid_t) {
        struct procfs_status status;
        if (!procfs_living_status(*pid, &status))
            continue;
        if (++count <= NAMED)
            MUST(buffer_format(&names, "%s%s (pid %d)", count > 1 ? ", " : "", status.name, *pid));
    }
    leftovers->count = count;
    if (count > 0)
        snprintf(leftovers->warning, sizeof leftovers->warning,
                 "ended %u leftover %s that outlived the task: %s%s", count,
                 count == 1 ? "process" : "processes", (char *)names.data,
                 count > NAMED ? ", ..." : "");
    buffer_free(&names);
    buffer_free(&pids);
}
