/* Which slots each attempt had, and how many were in use. */
#include <stdlib.h>

#include "client/analysis/schedule/steps.h"
#include "common/memory.h"

/* An agent's slots. `tree` has at each leaf the time at which that slot comes free, and at each
 * node the least of those below. */
struct rack {
    int64_t *tree;
    size_t leaves;
    struct buffer slots; /* struct schedule_slot */
};

struct moment {
    int64_t time;
    uint32_t stint;
    bool lasts;
};

static void widen(struct rack *rack) {
    size_t leaves = MAX(2 * rack->leaves, 1);
    int64_t *tree = must_allocate(2 * leaves, sizeof *tree);
    for (size_t i = 0; i < rack->leaves; i++)
        tree[leaves + i] = rack->tree[rack->leaves + i];
    for (size_t node = leaves - 1; node > 0; node--)
        tree[node] = MIN(tree[2 * node], tree[2 * node + 1]);
    free(rack->tree);
    rack->tree = tree;
    rack->leaves = leaves;
}

/* Takes the lowest that is free. */
static struct schedule_slot *take_slot(struct rack *rack, const struct stint *stint) {
    if (rack->leaves == 0 || rack->tree[1] > stint->start)
        widen(rack);
    size_t node = 1;
    while (node < rack->leaves)
        node = 2 * node + (rack->tree[2 * node] > stint->start);
    size_t slot = node - rack->leaves;
    rack->tree[node] = stint->end;
    for (node /= 2; node > 0; node /= 2)
        rack->tree[node] = MIN(rack->tree[2 * node], rack->tree[2 * node + 1]);
    if (slot == BUFFER_COUNT(&rack->slots, struct schedule_slot))
        MUST(buffer_append(&rack->slots, &(struct schedule_slot){.agent = stint->agent},
                           sizeof(struct schedule_slot)));
    return &BUFFER_ITEMS(&rack->slots, struct schedule_slot)[slot];
}

static void place_stints(struct schedule *schedule, const struct moment *starts) {
    struct rack *racks = must_allocate(schedule_agent_count(schedule), sizeof *racks);
    for (size_t i = 0; i < schedule_stint_count(schedule); i++) {
        const struct stint *stint = &SCHEDULE_STINTS(schedule)[starts[i].stint];
        for (unsigned taken = 0; taken < (starts[i].lasts ? stint->slots : 1U); taken++) {
            struct schedule_slot *slot = take_slot(&racks[stint->agent], stint);
            MUST(buffer_append(&slot->stints, &starts[i].stint, sizeof(uint32_t)));
            slot->busy += stint_time(stint);
        }
    }
    for (size_t i = 0; i < schedule_agent_count(schedule); i++) {
        struct schedule_agent *agent = &SCHEDULE_AGENTS(schedule)[i];
        agent->first_slot = (uint32_t)schedule_slot_count(schedule);
        agent->slot_count = (uint32_t)BUFFER_COUNT(&racks[i].slots, struct schedule_slot);
        MUST(buffer_append(&schedule->slots, racks[i].slots.data, racks[i].slots.size));
        buffer_free(&racks[i].slots);
        free(racks[i].tree);
    }
    free(racks);
}

/* One that takes no time has come and gone before another that starts with it. */
static int compare_moments(const void *left, const void *right) {
    const struct moment *a = left;
    const struct moment *b = right;
    if (a->time != b->time)
        return ASCENDING(a->time, b->time);
    return a->lasts - b->lasts ?: ASCENDING(a->stint, b->stint);
}

static struct moment *list_moments(const struct schedule *schedule, bool ends) {
    size_t count = schedule_stint_count(schedule);
    struct moment *moments = must_allocate(count, sizeof *moments);
    for (uint32_t i = 0; i < count; i++) {
        const struct stint *stint = &SCHEDULE_STINTS(schedule)[i];
        moments[i] = (struct moment){ends ? stint->end : stint->start, i, stint_time(stint) > 0};
    }
    qsort(moments, count, sizeof *moments, compare_moments);
    return moments;
}

/* Use is above half of its peak for the last time after the peak itself, so one pass finds both. */
static void sweep(struct schedule *schedule, const struct moment *starts,
                  const struct moment *ends) {
    const struct stint *stints = SCHEDULE_STINTS(schedule);
    size_t count = schedule_stint_count(schedule);
    uint32_t in_use = 0;
    for (size_t i = 0, j = 0; j < count;) {
        if (i < count && starts[i].time < ends[j].time) {
            in_use += starts[i].lasts ? stints[starts[i].stint].slots : 0;
            schedule->peak = MAX(schedule->peak, in_use);
            i++;
        } else {
            if (in_use > schedule->peak / 2)
                schedule->tail = schedule->last_end - ends[j].time;
            in_use -= ends[j].lasts ? stints[ends[j].stint].slots : 0;
            j++;
        }
    }
}

void schedule_fill_slots(struct schedule *schedule) {
    struct moment *starts = list_moments(schedule, false);
    struct moment *ends = list_moments(schedule, true);
    place_stints(schedule, starts);
    sweep(schedule, starts, ends);
    free(ends);
    free(starts);
}

size_t schedule_seek(const struct schedule *schedule, const struct schedule_slot *slot,
                     int64_t time) {
    return SEEK(i, 0, BUFFER_COUNT(&slot->stints, uint32_t),
                schedule_pick(schedule, &slot->stints, i)->end < time);
}

/* ---- Load */

/* How a level changes from each stretch to the next. */
struct curve {
    double *steps;
    size_t count;
    int64_t from;
    int64_t to;
    double scale; /* stretches in a microsecond */
};

/* The stretch that the time falls in gets its share, and the next one the rest. */
static void raise_from(struct curve *curve, int64_t time, double height) {
    double place = (double)(time - curve->from) * curve->scale;
    size_t stretch = MIN((size_t)place, curve->count);
    double past = place - (double)stretch;
    curve->steps[stretch] += height * (1 - past);
    curve->steps[stretch + 1] += height * past;
}

static void add_bar(struct curve *curve, int64_t start, int64_t end, double height) {
    if (end <= curve->from || start >= curve->to)
        return;
    raise_from(curve, MAX(start, curve->from), height);
    raise_from(curve, MIN(end, curve->to), -height);
}

void schedule_load(const struct schedule *schedule, int64_t from, int64_t to, struct load *loads,
                   size_t count) {
    to = MAX(to, from + 1);
    double *steps = must_allocate(3 * (count + 2), sizeof *steps);
    struct curve busy = {steps, count, from, to, (double)count / (double)(to - from)};
    struct curve wasted = busy;
    struct curve waiting = busy;
    wasted.steps += count + 2;
    waiting.steps += 2 * (count + 2);
    for (size_t i = 0; i < schedule_stint_count(schedule); i++) {
        const struct stint *stint = &SCHEDULE_STINTS(schedule)[i];
        add_bar(&waiting, stint->ready, stint->start, 1);
        add_bar(&busy, stint->start, stint->end, stint->slots);
        if (stint_is_wasted(stint))
            add_bar(&wasted, stint->start, stint->end, stint->slots);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&schedule->backlog, struct backlog); i++) {
        struct backlog backlog = BUFFER_ITEMS(&schedule->backlog, struct backlog)[i];
        add_bar(&waiting, MIN(backlog.ready, schedule->span), schedule->span,
                (double)backlog.count);
    }
    struct load level = {0};
    for (size_t i = 0; i < count; i++) {
        level.busy += busy.steps[i];
        level.wasted += wasted.steps[i];
        level.waiting += waiting.steps[i];
        loads[i] = (struct load){MAX(level.busy, 0), MAX(level.wasted, 0), MAX(level.waiting, 0)};
    }
    free(steps);
}
