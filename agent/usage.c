#include "agent/usage.h"

#include <stdlib.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "agent/task.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/net/conduit.h"
#include "usage.pb-c.h"

/* Parents come first, so a process that is reaped meanwhile is missed, and never counted twice. */
static Wire__Usage measure(const struct keeper *keeper) {
    Wire__Usage usage = WIRE__USAGE__INIT;
    usage.has_user_time = usage.has_system_time = !keeper_host(keeper);
    struct buffer pids = {0};
    struct buffer stat = {0};
    if (keeper_pid(keeper) != 0)
        tree_descendants(keeper_pid(keeper), &pids);
    BUFFER_EACH (pid, &pids, pid_t) {
        if (!procfs_read(*pid, "stat", &stat))
            continue;
        usage.user_time += procfs_stat_time(&stat, PROCFS_USER_TICKS, PROCFS_CHILDREN_USER_TICKS);
        usage.system_time +=
            procfs_stat_time(&stat, PROCFS_SYSTEM_TICKS, PROCFS_CHILDREN_SYSTEM_TICKS);
        usage.memory += procfs_stat_memory(&stat);
    }
    buffer_free(&stat);
    buffer_free(&pids);
    return usage;
}

/* The client closes the stream, when it has the answer or has tired of waiting. */
static void changed(struct conduit *conduit) {
    if (conduit_is_open(conduit))
        return;
    conduit_close(conduit, NULL);
    free(conduit);
}

bool usage_accept(struct agent *agent, struct task *task, const Wire__Open *open,
                  UNUSED struct error *error) {
    struct conduit *conduit = NEW(struct conduit);
    conduit->changed = changed;
    if (!conduit_accept(conduit, &agent->connection.streams, open)) {
        free(conduit);
        return false;
    }
    Wire__Usage usage = measure(task->keeper);
    struct buffer packed = {0};
    MUST(codec_pack(&usage, &packed) && conduit_write(conduit, packed.data, packed.size));
    conduit_finish(conduit);
    buffer_free(&packed);
    return true;
}
