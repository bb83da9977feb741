/* The tasks that still wait, of which the farm gives only a count and the prerequisites. */
#include "client/analysis/schedule/steps.h"
#include "common/clock.h"
#include "common/memory.h"

static int64_t time_of_success(const struct schedule *schedule, uint32_t task) {
    const struct stint *stint = schedule_last_stint(schedule, task);
    return stint && stint->state == WIRE__STATE__SUCCEEDED ? stint->end : NEVER;
}

static int64_t count_unstarted(const struct schedule *schedule) {
    const struct stint *stints = SCHEDULE_STINTS(schedule);
    int64_t count = 0;
    for (size_t i = 0; i < STATE_COUNT; i++)
        count += (int64_t)schedule->counts[i];
    for (size_t i = 0; i < schedule_stint_count(schedule); i++)
        count -= i == 0 || stints[i - 1].task != stints[i].task;
    return count;
}

/* Takes them out of `left`. */
static void enqueue(struct schedule *schedule, int64_t ready, int64_t count, int64_t *left) {
    count = MIN(count, *left);
    if (count <= 0 || ready == NEVER)
        return;
    *PUSH(&schedule->backlog, struct backlog) = (struct backlog){ready, count};
    *left -= count;
}

void schedule_find_backlog(struct schedule *schedule) {
    const struct prerequisite *edges = BUFFER_ITEMS(&schedule->prerequisites, struct prerequisite);
    size_t edge_count = BUFFER_COUNT(&schedule->prerequisites, struct prerequisite);
    int64_t waiting = (int64_t)schedule->counts[WIRE__STATE__WAITING];
    int64_t left = waiting;
    int64_t admitted = schedule->released;
    for (size_t i = 0; i < BUFFER_COUNT(&schedule->admissions, struct admission); i++)
        admitted = MAX(admitted, BUFFER_ITEMS(&schedule->admissions, struct admission)[i].time);

    int64_t dependent = 0;
    for (size_t i = 0; left > 0 && i < edge_count;) {
        uint32_t task = edges[i].task;
        int64_t ready = admitted;
        for (; i < edge_count && edges[i].task == task; i++)
            ready = MAX(ready, time_of_success(schedule, edges[i].after));
        if (!schedule_last_stint(schedule, task)) {
            dependent++;
            enqueue(schedule, ready, 1, &left);
        }
    }
    /* Some that never started have failed with a prerequisite, and some that wait have started. */
    enqueue(schedule, admitted, MAX(waiting, count_unstarted(schedule)) - dependent, &left);
}
