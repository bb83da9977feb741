#include "client/analysis/profile/hotspots.h"

#include <stdlib.h>
#include <string.h>

#include "client/analysis/profile/weights.h"
#include "common/macros.h"
#include "common/memory.h"

/* The functions, or else the lines. */
struct table {
    size_t count;
    struct hotspot *hotspots;
    size_t *tasks[2];    /* how many have had any of each: own time, and any time */
    struct weights self; /* in the task at hand */
    struct weights total;
    uint64_t *last_counted; /* the stack that each last counted for: it may recur in one */
};

static void add_task(struct hotspot_time *time, size_t earlier, uint32_t task, double seconds) {
    time->sum += seconds;
    time->least = earlier ? MIN(time->least, seconds) : seconds;
    if (seconds > time->most || !earlier) {
        time->most = seconds;
        time->most_task = task;
    }
}

static void conclude(struct hotspot_time *time, size_t having, size_t tasks) {
    time->least = having < tasks ? 0 : time->least;
    time->mean = tasks ? time->sum / (double)tasks : 0;
}

/* ---- Tables */

static void open_table(struct table *table, size_t count) {
    *table = (struct table){
        .count = count,
        .hotspots = must_allocate(count + 1, sizeof *table->hotspots),
        .tasks = {must_allocate(count + 1, sizeof(size_t)),
                  must_allocate(count + 1, sizeof(size_t))},
        .last_counted = must_allocate(count + 1, sizeof(uint64_t)),
    };
    weights_init(&table->self, count);
    weights_init(&table->total, count);
}

static void count_frame(struct table *table, uint32_t number, uint64_t stack, bool is_innermost,
                        const struct weight *weight) {
    if (is_innermost)
        weights_add(&table->self, number, weight);
    if (table->last_counted[number] != stack)
        weights_add(&table->total, number, weight);
    table->last_counted[number] = stack;
}

static void settle(struct table *table, bool is_total, uint32_t task) {
    struct weights *weights = is_total ? &table->total : &table->self;
    for (size_t i = 0; i < BUFFER_COUNT(&weights->touched, uint32_t); i++) {
        uint32_t number = BUFFER_ITEMS(&weights->touched, uint32_t)[i];
        struct hotspot *hotspot = &table->hotspots[number];
        const double *kinds = weights->all[number].kinds;
        add_task(is_total ? &hotspot->total : &hotspot->self, table->tasks[is_total][number]++,
                 task, weights_sum(kinds));
        for (int kind = 0; kind < PROFILE_KINDS; kind++)
            (is_total ? hotspot->total_kinds : hotspot->self_kinds)[kind] += kinds[kind];
    }
    weights_clear(weights);
}

static int compare_heat(const void *first, const void *second) {
    const struct hotspot *a = first;
    const struct hotspot *b = second;
    int order = ASCENDING(b->self.sum, a->self.sum) ?: ASCENDING(b->total.sum, a->total.sum);
    if (a->function != b->function || !a->line)
        return order ?: strcmp(a->function->name, b->function->name);
    return order ?: ASCENDING(a->line->line, b->line->line);
}

static void close_table(struct table *table, size_t tasks, struct buffer *list) {
    for (size_t i = 0; i < table->count; i++) {
        struct hotspot *hotspot = &table->hotspots[i];
        conclude(&hotspot->self, table->tasks[false][i], tasks);
        conclude(&hotspot->total, table->tasks[true][i], tasks);
        if (table->tasks[true][i] > 0)
            MUST(buffer_append(list, hotspot, sizeof *hotspot));
    }
    if (list->size > 0)
        qsort(list->data, BUFFER_COUNT(list, struct hotspot), sizeof(struct hotspot), compare_heat);
    free(table->hotspots);
    free(table->tasks[false]);
    free(table->tasks[true]);
    free(table->last_counted);
    weights_free(&table->self);
    weights_free(&table->total);
}

/* ---- The search */

struct search {
    const struct profile *profile;
    struct weights calls;
    struct table functions;
    struct table lines;
    uint64_t stacks;
};

/* A program counts as a function only of the stacks that have no other. */
static void count_stack(struct search *search, const struct profile_call *tip,
                        const struct weight *weight) {
    uint64_t stack = ++search->stacks;
    bool has_line = false;
    for (const struct profile_call *call = tip; call && (call->caller || call == tip);
         call = call->caller) {
        search->functions.hotspots[call->function->number].function = call->function;
        count_frame(&search->functions, call->function->number, stack, call == tip, weight);
        if (!call->line)
            continue;
        search->lines.hotspots[call->line->number].function = call->function;
        search->lines.hotspots[call->line->number].line = call->line;
        count_frame(&search->lines, call->line->number, stack, !has_line, weight);
        has_line = true;
    }
}

static void count_task(struct search *search, struct hotspots *hotspots, uint32_t task) {
    struct weights *calls = &search->calls;
    double kinds[PROFILE_KINDS] = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&calls->touched, uint32_t); i++) {
        uint32_t number = BUFFER_ITEMS(&calls->touched, uint32_t)[i];
        count_stack(search, BUFFER_ITEMS(&search->profile->calls, struct profile_call *)[number],
                    &calls->all[number]);
        for (int kind = 0; kind < PROFILE_KINDS; kind++)
            kinds[kind] += calls->all[number].kinds[kind];
    }
    weights_clear(calls);
    for (int is_total = 0; is_total < 2; is_total++) {
        settle(&search->functions, is_total, task);
        settle(&search->lines, is_total, task);
    }
    for (int kind = 0; kind < PROFILE_KINDS; kind++)
        add_task(&hotspots->kinds[kind], hotspots->tasks, task, kinds[kind]);
    add_task(&hotspots->all, hotspots->tasks++, task, weights_sum(kinds));
}

void hotspots_find(struct hotspots *hotspots, const struct profile *profile,
                   struct profile_scope scope) {
    struct search search = {.profile = profile};
    *hotspots = (struct hotspots){0};
    weights_init(&search.calls, BUFFER_COUNT(&profile->calls, void *));
    open_table(&search.functions, BUFFER_COUNT(&profile->functions, void *));
    open_table(&search.lines, BUFFER_COUNT(&profile->lines, void *));

    BUFFER_EACH (track, &profile->tracks, const struct profile_track) {
        weights_add_track(&search.calls, track, scope);
        if (search.calls.touched.size > 0)
            count_task(&search, hotspots, track->task);
    }

    for (int kind = 0; kind < PROFILE_KINDS; kind++)
        conclude(&hotspots->kinds[kind], hotspots->tasks, hotspots->tasks);
    conclude(&hotspots->all, hotspots->tasks, hotspots->tasks);
    close_table(&search.functions, hotspots->tasks, &hotspots->functions);
    close_table(&search.lines, hotspots->tasks, &hotspots->lines);
    weights_free(&search.calls);
}

void hotspots_free(struct hotspots *hotspots) {
    buffer_free(&hotspots->functions);
    buffer_free(&hotspots->lines);
}
