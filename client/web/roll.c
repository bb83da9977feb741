/* A page of a job's tasks. It starts at an id, so it costs the same anywhere in the job. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/grammar/invocation.h"
#include "client/cli/show/json.h"
#include "client/web/dashboard.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    TASKS_IN_A_PAGE = 100,
};

struct roll {
    halter_job *job;
    unsigned states;
    halter_error error;
};

/* Visits the selected tasks from `first` to `last`, for as long as `visit` returns true. */
static bool each_task(struct roll *roll, uint64_t first, uint64_t last,
                      bool (*visit)(void *context, const halter_task *task), void *context) {
    char ids[32];
    snprintf(ids, sizeof ids, "%" PRIu64 "-%" PRIu64, first, last);
    halter_list_options options = {.selection = {ids, roll->states}};
    halter_listing *listing = halter_list_tasks(roll->job, &options, &roll->error);
    if (!listing)
        return roll->error.code == HALTER_NOT_FOUND;
    halter_task *task;
    int code;
    do
        code = halter_listing_next_task(listing, &task, &roll->error);
    while (code == HALTER_OK && visit(context, task));
    halter_listing_free(listing);
    return code >= 0;
}

/* The last ids that were seen, in a ring. */
struct trail {
    uint32_t ids[TASKS_IN_A_PAGE];
    size_t count;
};

static bool note_id(void *context, const halter_task *task) {
    struct trail *trail = context;
    trail->ids[trail->count++ % TASKS_IN_A_PAGE] = halter_task_id(task);
    return true;
}

/* Moves *start back by a page. Listings only go forwards, so this looks back ever further. */
static bool step_back(struct roll *roll, uint64_t *start) {
    size_t wanted = TASKS_IN_A_PAGE;
    for (uint64_t span = TASKS_IN_A_PAGE; *start > 0; span *= 2) {
        uint64_t first = *start - MIN(span, *start);
        struct trail trail = {0};
        if (!each_task(roll, first, *start - 1, note_id, &trail))
            return false;
        if (trail.count >= wanted) {
            *start = trail.ids[(trail.count - wanted) % TASKS_IN_A_PAGE];
            break;
        }
        wanted -= trail.count;
        *start = first;
    }
    return true;
}

struct sheet {
    const struct roll *roll;
    json_t *tasks;
    json_t *next;
};

static uint64_t count_selected(const struct roll *roll) {
    uint64_t count = 0;
    for (halter_state state = 0; state < HALTER_STATE_COUNT; state++)
        if (!roll->states || roll->states & 1U << state)
            count += halter_job_count(roll->job, state);
    return count;
}

/* Once it has all that the job counts, the rest of a large job need not be searched. */
static bool add_task(void *context, const halter_task *task) {
    struct sheet *sheet = context;
    if (json_array_size(sheet->tasks) == TASKS_IN_A_PAGE) {
        sheet->next = json_integer(halter_task_id(task));
        return false;
    }
    uint64_t job = halter_job_id(sheet->roll->job);
    MUST(json_array_append_new(sheet->tasks, json_of_task(job, task)) == 0);
    return json_array_size(sheet->tasks) < count_selected(sheet->roll);
}

void roll_get_tasks(struct exchange *exchange) {
    struct roll roll = {0};
    uint64_t from = 0;
    const char *states = exchange_parameter(exchange, "state");
    struct error mistake;
    if (states && !invocation_parse_states(states, &roll.states, &mistake)) {
        exchange_fail(exchange, mistake.code, "state: %s", mistake.message);
        return;
    }
    if (!exchange_count(exchange, "from", UINT32_MAX, &from) ||
        !exchange_count(exchange, "before", UINT32_MAX, &from) ||
        !(roll.job = exchange_job(exchange)))
        return;
    struct sheet sheet = {.roll = &roll, .tasks = json_array()};
    if (count_selected(&roll) == 0 ||
        ((!exchange_parameter(exchange, "before") || step_back(&roll, &from)) &&
         each_task(&roll, from, UINT32_MAX, add_task, &sheet)))
        exchange_reply(exchange,
                       json_pack("{s:o, s:O, s:I, s:o?}", "job", json_of_job(roll.job), "tasks",
                                 sheet.tasks, "from", (json_int_t)from, "next", sheet.next));
    else
        exchange_report(exchange, &roll.error);
    json_decref(sheet.tasks);
}
