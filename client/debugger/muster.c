#include "client/debugger/muster.h"

#include "client/debugger/ids.h"
#include "common/clock.h"
#include "common/memory.h"

/* With no task starting for this long, the rest are waiting for slots; or are too quick to see. */
#define SLOTS_FULL SECOND
#define STRAGGLING (5 * SECOND)

bool muster_init(struct muster *muster, struct engine *engine, halter_job *job,
                 const halter_selection *selection, struct error *error) {
    *muster = (struct muster){
        .engine = engine, .job = job, .states = selection->states, .last_start = clock_now()};
    return !selection->ids || idset_parse(&muster->selected, selection->ids, error);
}

static bool is_wanted(const struct muster *muster, uint32_t id, halter_state state) {
    return (idset_is_empty(&muster->selected) || idset_contains(&muster->selected, id)) &&
           (!muster->states || muster->states & 1U << state) &&
           (!muster->is_open || state == HALTER_HALTED);
}

bool muster_take(struct muster *muster, const halter_task *task) {
    halter_state state = halter_task_state(task);
    uint32_t id = halter_task_id(task);
    struct idset self = {0};
    MUST(idset_add(&self, id, id));
    bool has_process = state > HALTER_WAITING && state < HALTER_SUCCEEDED && halter_task_pid(task);
    bool is_new = has_process && !idset_contains(&muster->started, id);
    (has_process ? ids_add : ids_remove)(&muster->started, &self);
    if (!has_process)
        ids_remove(&muster->offered, &self);
    idset_free(&self);
    if (is_new)
        muster->last_start = clock_now();
    if (!is_new || !is_wanted(muster, id, state))
        return false;
    MUST(idset_add(&muster->offered, id, id));
    muster->has_offered = true;
    muster->has_held |= state == HALTER_HELD;
    engine_offer(muster->engine, task);
    return true;
}

bool muster_is_complete(const struct muster *muster) {
    const halter_job *job = muster->job;
    uint64_t live = halter_job_count(job, HALTER_RUNNING) + halter_job_count(job, HALTER_HALTED) +
                    halter_job_count(job, HALTER_HELD);
    int64_t quiet = clock_now() - muster->last_start;
    if (halter_job_count(job, HALTER_WAITING) > 0 &&
        (idset_is_empty(&muster->offered) || quiet < SLOTS_FULL))
        return false;
    return idset_count(&muster->started) >= live || quiet >= STRAGGLING;
}

void muster_open(struct muster *muster) {
    muster->is_open = true;
    engine_open(muster->engine);
}

void muster_free(struct muster *muster) {
    idset_free(&muster->selected);
    idset_free(&muster->started);
    idset_free(&muster->offered);
}
