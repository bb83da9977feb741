/* Having diagnoses named by the agent's symbolizer, which is started on demand and let go when
 * idle. If it dies or hangs, the file that it was reading is shunned and a new one takes over, so
 * every diagnosis comes back, at worst with its bare addresses. */
#pragma once

#include "agent/children.h"
#include "common/list.h"
#include "diagnosis.pb-c.h"

struct agent;

/* Embed it, and set `done`, which is called from a later turn of the loop and may free it. */
struct naming {
    Wire__Diagnosis *diagnosis; /* the owner may read it, and take it once it is done */
    void (*done)(struct naming *naming);
    bool skims_runtimes; /* it wants only their functions, and not their lines */
    unsigned mishaps;
    struct list_node in_namer;
};

/* A zeroed one is ready. */
struct namer {
    struct symbolizer *symbolizer; /* or NULL */
    struct list unsent;            /* namings */
    struct list shunned;
};

/* Copies `diagnosis`, in place of any that the naming has. */
void naming_start(struct naming *naming, struct agent *agent, const Wire__Diagnosis *diagnosis);

static inline bool naming_is_pending(const struct naming *naming) {
    return naming->in_namer.list != NULL;
}

/* Withdraws it if it is pending, and frees its diagnosis. */
void naming_clear(struct naming *naming, struct agent *agent);

/* Call it on each turn. */
void namer_tend(struct agent *agent);

/* Once every naming has been cleared. */
void namer_stop(struct agent *agent);
