/* What each attempt had to wait for: its job, its task's earlier attempts, and its prerequisites.
 * A task is known here by the position of its first stint. */
#include <stdlib.h>

#include "client/analysis/schedule/steps.h"
#include "common/memory.h"

enum visit {
    UNSEEN,
    OPEN, /* its prerequisites are being measured */
    MEASURED,
};

struct chain {
    int64_t time;    /* that the longest chain which ends with this task ran for */
    uint32_t before; /* the task before it in that, or SCHEDULE_NONE */
    enum visit visit;
};

/* A task, and the next of its prerequisites to look at. */
struct descent {
    uint32_t task;
    size_t edge;
};

/* The position after its last stint. */
static uint32_t end_of(const struct schedule *schedule, uint32_t task) {
    const struct stint *stints = SCHEDULE_STINTS(schedule);
    uint32_t end = task + 1;
    while (end < schedule_stint_count(schedule) && stints[end].task == stints[task].task)
        end++;
    return end;
}

/* SCHEDULE_NONE if it never started. */
static uint32_t find_task(const struct schedule *schedule, uint32_t id) {
    size_t task = schedule_find(schedule, id);
    bool found =
        task < schedule_stint_count(schedule) && SCHEDULE_STINTS(schedule)[task].task == id;
    return found ? (uint32_t)task : SCHEDULE_NONE;
}

static void delay(struct stint *stint, int64_t time) {
    stint->ready = MAX(stint->ready, MIN(time, stint->start));
}

/* No rank runs again until all have ended. */
static void hold_ranks(struct schedule *schedule) {
    struct stint *stints = SCHEDULE_STINTS(schedule);
    struct buffer ends = {0}; /* int64_t, by attempt's number */
    for (size_t i = 0; i < schedule_stint_count(schedule); i++) {
        while (BUFFER_COUNT(&ends, int64_t) <= stints[i].number)
            MUST(buffer_append(&ends, &(int64_t){0}, sizeof(int64_t)));
        int64_t *end = &BUFFER_ITEMS(&ends, int64_t)[stints[i].number];
        *end = MAX(*end, stints[i].end);
    }
    for (size_t i = 0; i < schedule_stint_count(schedule); i++)
        delay(&stints[i], BUFFER_ITEMS(&ends, int64_t)[stints[i].number - 1]);
    buffer_free(&ends);
}

static void find_ready_times(struct schedule *schedule) {
    struct stint *stints = SCHEDULE_STINTS(schedule);
    size_t count = schedule_stint_count(schedule);
    for (size_t i = 0; i < count; i++) {
        bool is_repeat = i > 0 && stints[i - 1].task == stints[i].task;
        delay(&stints[i], is_repeat ? stints[i - 1].end : schedule->released);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&schedule->prerequisites, struct prerequisite); i++) {
        struct prerequisite edge = BUFFER_ITEMS(&schedule->prerequisites, struct prerequisite)[i];
        uint32_t task = find_task(schedule, edge.task);
        uint32_t after = find_task(schedule, edge.after);
        if (task != SCHEDULE_NONE && after != SCHEDULE_NONE)
            delay(&stints[task], stints[end_of(schedule, after) - 1].end);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&schedule->admissions, struct admission); i++) {
        struct admission admission = BUFFER_ITEMS(&schedule->admissions, struct admission)[i];
        for (size_t j = schedule_find(schedule, admission.first);
             j < count && stints[j].task <= admission.last; j++) {
            /* Clocks differ a little, so it goes by when the attempt ended. */
            if (stints[j].end >= admission.time)
                delay(&stints[j], admission.time);
        }
    }
    if (schedule->is_gang)
        hold_ranks(schedule);
}

/* ---- The critical path */

static size_t first_edge(const struct schedule *schedule, uint32_t id) {
    const struct buffer *edges = &schedule->prerequisites;
    return SEEK(i, 0, BUFFER_COUNT(edges, struct prerequisite),
                BUFFER_ITEMS(edges, struct prerequisite)[i].task < id);
}

static struct descent descend(const struct schedule *schedule, struct chain *chains,
                              uint32_t task) {
    chains[task] = (struct chain){.before = SCHEDULE_NONE, .visit = OPEN};
    return (struct descent){task, first_edge(schedule, SCHEDULE_STINTS(schedule)[task].task)};
}

/* Depth first, with a stack of its own, since a chain may be millions long. */
static void measure(const struct schedule *schedule, struct chain *chains, uint32_t task,
                    struct buffer *stack) {
    const struct stint *stints = SCHEDULE_STINTS(schedule);
    const struct prerequisite *edges = BUFFER_ITEMS(&schedule->prerequisites, struct prerequisite);
    size_t edge_count = BUFFER_COUNT(&schedule->prerequisites, struct prerequisite);
    for (struct descent at = descend(schedule, chains, task);;) {
        struct chain *chain = &chains[at.task];
        if (at.edge == edge_count || edges[at.edge].task != stints[at.task].task) {
            for (uint32_t i = at.task, end = end_of(schedule, at.task); i < end; i++)
                chain->time += stint_time(&stints[i]);
            chain->visit = MEASURED;
            if (stack->size == 0)
                return;
            stack->size -= sizeof at;
            at = BUFFER_ITEMS(stack, struct descent)[BUFFER_COUNT(stack, struct descent)];
            continue;
        }
        uint32_t after = find_task(schedule, edges[at.edge].after);
        if (after != SCHEDULE_NONE && chains[after].visit == UNSEEN) {
            MUST(buffer_append(stack, &at, sizeof at));
            at = descend(schedule, chains, after);
            continue;
        }
        if (after != SCHEDULE_NONE && chains[after].visit == MEASURED &&
            chains[after].time >= chain->time)
            *chain = (struct chain){chains[after].time, after, OPEN};
        at.edge++;
    }
}

static void keep_path(struct schedule *schedule, const struct chain *chains, uint32_t last) {
    schedule->path_time = chains[last].time;
    for (uint32_t task = last; task != SCHEDULE_NONE; task = chains[task].before) {
        for (uint32_t i = end_of(schedule, task); i-- > task;)
            MUST(buffer_append(&schedule->path, &i, sizeof i));
    }
    uint32_t *path = BUFFER_ITEMS(&schedule->path, uint32_t);
    for (size_t i = 0, j = BUFFER_COUNT(&schedule->path, uint32_t); i + 1 < j--; i++) {
        uint32_t later = path[i];
        path[i] = path[j];
        path[j] = later;
    }
}

void schedule_follow_chains(struct schedule *schedule) {
    find_ready_times(schedule);
    struct chain *chains = must_allocate(schedule_stint_count(schedule), sizeof *chains);
    struct buffer stack = {0};
    uint32_t longest = 0;
    for (uint32_t task = 0; task < schedule_stint_count(schedule); task = end_of(schedule, task)) {
        if (chains[task].visit == UNSEEN)
            measure(schedule, chains, task, &stack);
        longest = chains[task].time > chains[longest].time ? task : longest;
    }
    keep_path(schedule, chains, longest);
    buffer_free(&stack);
    free(chains);
}
