#include "agent/keeper/custody/principal.h"

#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "agent/keeper/watch/objection.h"

enum rank {
    RANK_GONE,
    RANK_WRAPPER,
    RANK_STRIPPED,
    RANK_WITH_SYMBOLS,
};

static enum rank rank_of(pid_t pid) {
    char path[PATH_MAX];
    if (!procfs_program(pid, path))
        return RANK_GONE;
    if (objection_is_wrapper(path))
        return RANK_WRAPPER;
    struct traits traits;
    objection_to_process(WIRE__ON_CRASH__OFF, pid, &traits);
    return traits.has_symbols ? RANK_WITH_SYMBOLS : RANK_STRIPPED;
}

pid_t principal_find(pid_t first) {
    pid_t best = first;
    enum rank best_rank = rank_of(first);
    struct buffer pids = {0};
    if (best_rank != RANK_WITH_SYMBOLS)
        tree_descendants(getpid(), &pids);
    BUFFER_EACH (pid, &pids, pid_t) {
        enum rank rank = rank_of(*pid);
        if (rank > best_rank || (rank == best_rank && rank > RANK_WRAPPER &&
                                 procfs_cpu_time(*pid) > procfs_cpu_time(best))) {
            best = *pid;
            best_rank = rank;
        }
    }
    buffer_free(&pids);
    return best;
}
