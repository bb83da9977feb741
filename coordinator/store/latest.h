/* Where one task stands: by its latest attempt, or without a row if it has had none. */
#pragma once

#include "coordinator/store/store.h"

struct latest {
    Wire__State state;          /* the task's */
    bool is_decided;            /* a rank may have ended, and yet run again */
    uint64_t assignment;        /* or 0 */
    char agent[LIMIT_NAME + 1]; /* or empty */
};

struct latest store_read_latest(struct store *store, uint64_t job, uint32_t task);
