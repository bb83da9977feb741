#include <stdlib.h>
#include <string.h>

#include "client/analysis/schedule/steps.h"
#include "common/clock.h"
#include "common/memory.h"

/* A straggler is compared with at least this many, and is longer by more than a busy machine's
 * jitter. */
#define FEWEST_PEERS 3
#define LEAST_EXCESS (100 * MILLISECOND)

void schedule_free(struct schedule *schedule) {
    if (!schedule)
        return;
    for (size_t i = 0; i < schedule_agent_count(schedule); i++)
        free(SCHEDULE_AGENTS(schedule)[i].name);
    for (size_t i = 0; i < schedule_slot_count(schedule); i++)
        buffer_free(&SCHEDULE_SLOTS(schedule)[i].stints);
    for (struct schedule_label label; buffer_take(&schedule->labels, &label, sizeof label);)
        free(label.text);
    struct buffer *buffers[] = {
        &schedule->stints,     &schedule->prerequisites, &schedule->agents,
        &schedule->admissions, &schedule->labels,        &schedule->slots,
        &schedule->stragglers, &schedule->path,          &schedule->backlog};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(schedule);
}

size_t schedule_find(const struct schedule *schedule, uint64_t task) {
    return SEEK(i, 0, schedule_stint_count(schedule), SCHEDULE_STINTS(schedule)[i].task < task);
}

const struct stint *schedule_last_stint(const struct schedule *schedule, uint32_t task) {
    size_t end = schedule_find(schedule, (uint64_t)task + 1);
    const struct stint *stint = end > 0 ? &SCHEDULE_STINTS(schedule)[end - 1] : NULL;
    return stint && stint->task == task ? stint : NULL;
}

static int compare_label(const void *task, const void *label) {
    return ASCENDING(*(const uint32_t *)task, ((const struct schedule_label *)label)->task);
}

const char *schedule_label(const struct schedule *schedule, uint32_t task) {
    size_t count = BUFFER_COUNT(&schedule->labels, struct schedule_label);
    const struct schedule_label *label =
        count ? bsearch(&task, schedule->labels.data, count, sizeof *label, compare_label) : NULL;
    return label ? label->text : NULL;
}

/* ---- Analysis */

/* n2 comes before n10. Meanwhile first_slot holds an agent's old position. */
static int compare_agents(const void *left, const void *right) {
    return strverscmp(((const struct schedule_agent *)left)->name,
                      ((const struct schedule_agent *)right)->name);
}

static void sort_agents(struct schedule *schedule) {
    struct schedule_agent *agents = SCHEDULE_AGENTS(schedule);
    size_t count = schedule_agent_count(schedule);
    uint32_t *places = must_allocate(count, sizeof *places);
    for (uint32_t i = 0; i < count; i++)
        agents[i].first_slot = i;
    qsort(agents, count, sizeof *agents, compare_agents);
    for (uint32_t i = 0; i < count; i++)
        places[agents[i].first_slot] = i;
    for (size_t i = 0; i < schedule_stint_count(schedule); i++)
        SCHEDULE_STINTS(schedule)[i].agent = places[SCHEDULE_STINTS(schedule)[i].agent];
    free(places);
}

static void add_up(struct schedule *schedule) {
    const struct stint *stints = SCHEDULE_STINTS(schedule);
    schedule->first_ready = schedule->first_start = NEVER;
    for (size_t i = 0; i < schedule_stint_count(schedule); i++) {
        const struct stint *stint = &stints[i];
        struct schedule_agent *agent = &SCHEDULE_AGENTS(schedule)[stint->agent];
        int64_t busy = stint_time(stint) * stint->slots;
        agent->stint_count++;
        agent->busy += busy;
        schedule->busy += busy;
        schedule->wasted += stint_is_wasted(stint) ? busy : 0;
        schedule->repeats += i > 0 && stints[i - 1].task == stint->task;
        schedule->losses += stint->reason == WIRE__REASON__LOST;
        schedule->first_ready = MIN(schedule->first_ready, stint->ready);
        schedule->first_start = MIN(schedule->first_start, stint->start);
        schedule->last_end = MAX(schedule->last_end, stint->end);
    }
    schedule->span = MAX(schedule->span, schedule->last_end);
}

/* The value that `percent` of them do not pass, by Hoare's selection. It reorders them. */
static int64_t percentile(int64_t *values, size_t count, unsigned percent) {
    ptrdiff_t wanted = (ptrdiff_t)((count * percent + 99) / 100) - 1;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        int64_t pivot = values[wanted];
        ptrdiff_t i = low;
        ptrdiff_t j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                int64_t value = values[i];
                values[i++] = values[j];
                values[j--] = value;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    return values[wanted];
}

static struct distribution distribute(int64_t *values, size_t count) {
    if (count == 0)
        return (struct distribution){0};
    struct distribution result = {.count = count, .least = NEVER};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += (double)values[i];
        result.least = MIN(result.least, values[i]);
        result.most = MAX(result.most, values[i]);
    }
    result.mean = (int64_t)(total / (double)count);
    result.median = percentile(values, count, 50);
    result.high = percentile(values, count, 95);
    return result;
}

static int compare_lengths(const void *left, const void *right, void *stints) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return ASCENDING(stint_time((struct stint *)stints + b), stint_time((struct stint *)stints + a))
               ?: ASCENDING(a, b);
}

/* Past twice the median, and past Tukey's outer fence, so that a job whose tasks simply vary has
 * none. Nobody knows how long a lost attempt ran. */
static void find_stragglers(struct schedule *schedule, int64_t *runs) {
    size_t count = schedule->runs.count;
    if (count < FEWEST_PEERS)
        return;
    int64_t upper = percentile(runs, count, count > FEWEST_PEERS ? 75 : 50);
    int64_t fence = upper + 3 * (upper - percentile(runs, count, 25));
    fence = MAX(fence, schedule->runs.median + MAX(schedule->runs.median, LEAST_EXCESS));
    struct stint *stints = SCHEDULE_STINTS(schedule);
    for (uint32_t i = 0; i < schedule_stint_count(schedule); i++) {
        if (stint_time(&stints[i]) > fence && stints[i].reason != WIRE__REASON__LOST)
            MUST(buffer_append(&schedule->stragglers, &i, sizeof i));
    }
    if (schedule->stragglers.size > 0)
        qsort_r(schedule->stragglers.data, BUFFER_COUNT(&schedule->stragglers, uint32_t),
                sizeof(uint32_t), compare_lengths, stints);
}

/* Leaves in `runs` the times of those that succeeded, and returns how many. */
static size_t time_agents(struct schedule *schedule, int64_t *runs) {
    struct schedule_agent *agents = SCHEDULE_AGENTS(schedule);
    size_t *next = must_allocate(schedule_agent_count(schedule), sizeof *next);
    for (size_t i = 1; i < schedule_agent_count(schedule); i++)
        next[i] = next[i - 1] + agents[i - 1].stint_count;
    for (size_t i = 0; i < schedule_stint_count(schedule); i++) {
        const struct stint *stint = &SCHEDULE_STINTS(schedule)[i];
        if (stint->state == WIRE__STATE__SUCCEEDED)
            runs[next[stint->agent]++] = stint_time(stint);
    }
    size_t total = 0;
    for (size_t i = 0, first = 0; i < schedule_agent_count(schedule); i++) {
        size_t count = next[i] - first;
        memmove(runs + total, runs + first, count * sizeof *runs);
        agents[i].median = count ? percentile(runs + total, count, 50) : 0;
        first += agents[i].stint_count;
        total += count;
    }
    free(next);
    return total;
}

static void take_measures(struct schedule *schedule) {
    size_t count = schedule_stint_count(schedule);
    int64_t *values = must_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = SCHEDULE_STINTS(schedule)[i].start - SCHEDULE_STINTS(schedule)[i].ready;
    schedule->waits = distribute(values, count);
    schedule->runs = distribute(values, time_agents(schedule, values));
    find_stragglers(schedule, values);
    free(values);
}

void schedule_analyse(struct schedule *schedule) {
    schedule_find_backlog(schedule);
    if (schedule_stint_count(schedule) == 0)
        return;
    sort_agents(schedule);
    schedule_follow_chains(schedule);
    add_up(schedule);
    schedule_fill_slots(schedule);
    take_measures(schedule);
}
