/* The agent's own folder, under $TMPDIR: spooled output, tasks' logs, and jobs' input.
 *
 * There is one for each farm, host and name, and it has two locks. The agent alone holds one, so
 * that a name is used once. Its keepers share the other, so whoever gets that next knows that all
 * of the last agent's tasks are dead, and the coordinator need not wait out their lease. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "common/error.h"

struct scratch {
    char folder[PATH_MAX]; /* empty until it is claimed */
    char spool[PATH_MAX];
    int name_lock;
    int tasks_lock;
    uint64_t predecessor; /* the incarnation that had it last, or 0 */
};

/* ERROR_BUSY if a live agent has it. */
bool scratch_claim(struct scratch *scratch, const char *farm, const char *host, const char *name,
                   uint64_t incarnation, struct error *error);

/* Makes the spool again if it has been cleaned away, as happens in /tmp. */
bool scratch_restore(const struct scratch *scratch, struct error *error);

/* The path, for free(), of one of an assignment's files or folders in the spool. */
char *scratch_path(const struct scratch *scratch, uint64_t assignment, const char *kind);

/* Whether there is room to work in. */
bool scratch_is_writable(const struct scratch *scratch);

/* Once every keeper has gone. Unless `forgotten`, the coordinator may still count on this agent,
 * and the folder stays to tell a successor whose place it takes. */
void scratch_release(struct scratch *scratch, bool forgotten);
