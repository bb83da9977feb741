#include "client/lib/gang.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/model/limits.h"

int halter_job_set_mpi(halter_job *job, unsigned ranks) {
    struct draft *draft = draft_edit(job);
    if (draft && (ranks == 0 || ranks > LIMIT_RANKS)) {
        fail(&draft->mistake, ranks ? ERROR_LIMIT : ERROR_INVALID,
             "an MPI job has from 1 to %d ranks, not %u", LIMIT_RANKS, ranks);
    } else if (draft) {
        draft->spec.has_ranks = true;
        draft->spec.ranks = ranks;
    }
    return draft_outcome(job);
}

int halter_job_set_threads(halter_job *job, unsigned threads) {
    halter_job_set_cpus(job, threads);
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_threads = true;
        draft->spec.threads = threads;
    }
    return draft_outcome(job);
}

int halter_job_set_oversubscribe(halter_job *job, bool oversubscribe) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_oversubscribe = true;
        draft->spec.oversubscribe = oversubscribe;
    }
    return draft_outcome(job);
}

/* What else cannot go with ranks is refused by spec_check. */
bool gang_settle(struct draft *draft, struct error *error) {
    if (draft->spec.ranks == 0 || draft->spec.array || draft->spec.open ||
        roster_count(&draft->roster) > 0)
        return true;
    char ids[32];
    snprintf(ids, sizeof ids, "0-%" PRIu32, draft->spec.ranks - 1);
    idset_free(&draft->ids);
    return idset_parse(&draft->ids, ids, error);
}
