#include "coordinator/store/latest.h"

#include <stdio.h>

struct search {
    uint32_t task;
    bool has_row;
    struct latest latest;
};

static bool take_row(void *context, const struct attempt_row *row) {
    struct search *search = context;
    search->has_row = row->task == search->task;
    if (search->has_row) {
        search->latest = (struct latest){attempt_task_state(row), row->final, row->assignment, ""};
        snprintf(search->latest.agent, sizeof search->latest.agent, "%s", row->agent ?: "");
    }
    return false;
}

static bool was_dropped(struct store *store, uint64_t job, uint32_t task, Wire__State state) {
    struct idset ids = {0};
    store_read_dropped(store, job, state, &ids);
    bool found = idset_contains(&ids, task);
    idset_free(&ids);
    return found;
}

struct latest store_read_latest(struct store *store, uint64_t job, uint32_t task) {
    struct search search = {.task = task};
    store_each_attempt(store, job, task, take_row, &search);
    for (Wire__State state = WIRE__STATE__FAILED; state <= WIRE__STATE__CANCELLED; state++)
        if (!search.has_row && was_dropped(store, job, task, state))
            return (struct latest){state, .is_decided = true};
    return search.latest;
}
