/* Listing a job's tasks. It goes a page at a time, so no job is large enough to hold up the loop.
 */
#include "common/memory.h"
#include "coordinator/request.h"
#include "coordinator/supply.h"

#define BEYOND_TASKS ((uint64_t)UINT32_MAX + 1)

enum {
    PAGE_ROWS_READ = 4000
};

/* Merges, in order of id, the tasks that have rows with those that have none. */
struct walk {
    struct reply *reply;
    const Wire__ListTasks *request;
    struct idset selected;
    struct idset rowless[STATE_COUNT]; /* by the state that a task has if it has no row */
    Wire__Status *stranded_status;
    uint64_t next; /* everything before this task has been dealt with */
    size_t rows_read;
    bool stopped;
};

static uint64_t next_in(const struct idset *set, uint64_t from) {
    uint32_t id;
    return idset_next(set, from, &id) ? id : BEYOND_TASKS;
}

static const Wire__State rowless_states[] = {WIRE__STATE__WAITING, WIRE__STATE__FAILED,
                                             WIRE__STATE__CANCELLED};

static void read_rowless(struct walk *walk, Wire__State state) {
    struct store *store = walk->reply->server->store;
    const Wire__Selection *selection = walk->request->selection;
    if (walk->request->attempt != 0 || !state_is_selected(state, selection->states))
        return;
    struct idset all = {0};
    if (state == WIRE__STATE__WAITING)
        store_read_undropped(store, selection->job, &all);
    else
        store_read_dropped(store, selection->job, state, &all);
    if (state == WIRE__STATE__FAILED && !idset_is_empty(&all)) {
        struct job_row job = {0};
        store_read_job(store, selection->job, &job);
        walk->stranded_status = reply_stranded_status(walk->reply, &job);
    }
    MUST(idset_move(&all, selection->ids ? &walk->selected : NULL, &walk->rowless[state]));
    idset_free(&all);
}

static void add_task(struct walk *walk, const struct attempt_row *row, bool with_output) {
    Wire__Attempt *attempt = reply_add_attempt(walk->reply, row, with_output);
    if (attempt_task_state(row) != WIRE__STATE__WAITING || walk->request->attempt != 0)
        return;
    struct buffer phrase = {0};
    if (row->stage == STAGE_ASSIGNED)
        MUST(supply_explain(walk->reply->server, row->job, row->agent, "", &phrase) ||
             buffer_format(&phrase, "its turn on agent %s", row->agent));
    else
        core_explain_task(walk->reply->server->core, row->job, row->task, &phrase);
    attempt->waits_for = (char *)arena_adopt(&walk->reply->arena, &phrase).data;
}

static void add_rowless_before(struct walk *walk, uint64_t end) {
    while (!(walk->stopped = reply_is_full(walk->reply))) {
        uint64_t task = BEYOND_TASKS;
        Wire__Status status = WIRE__STATUS__INIT;
        for (size_t i = 0; i < COUNT_OF(rowless_states); i++) {
            uint64_t next = next_in(&walk->rowless[rowless_states[i]], walk->next);
            status.state = next < task ? rowless_states[i] : status.state;
            task = MIN(task, next);
        }
        if (task >= end) {
            walk->next = end;
            return;
        }
        struct attempt_row row = {.job = walk->request->selection->job,
                                  .task = (uint32_t)task,
                                  .number = 1,
                                  .final = state_has_ended(status.state)};
        row.status = status.state == WIRE__STATE__FAILED ? *walk->stranded_status : status;
        add_task(walk, &row, false);
        walk->next = task + 1;
    }
}

/* A task that waits to run again is best described by the attempt that it has had. */
static bool stands_for_task(const struct walk *walk, const struct attempt_row *row) {
    if (walk->request->attempt)
        return row->number == walk->request->attempt && attempt_took_place(row);
    return row->status.state != WIRE__STATE__WAITING || row->number == 1;
}

static bool add_row(void *context, const struct attempt_row *row) {
    struct walk *walk = context;
    if (row->task < walk->next)
        return true;
    bool is_new_task = row->task > walk->next || walk->rows_read == 0;
    add_rowless_before(walk, row->task);
    walk->stopped |= !idset_contains(&walk->selected, row->task) &&
                     next_in(&walk->selected, row->task) - row->task > PAGE_ROWS_READ;
    walk->stopped |= ++walk->rows_read > PAGE_ROWS_READ && is_new_task;
    if (walk->stopped)
        return false;
    if (stands_for_task(walk, row)) {
        if (idset_contains(&walk->selected, row->task) &&
            state_is_selected(attempt_task_state(row), walk->request->selection->states))
            add_task(walk, row, walk->request->outputs);
        walk->next = (uint64_t)row->task + 1;
    }
    return true;
}

bool request_list_tasks(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct store *store = reply->server->store;
    struct walk walk = {.reply = reply, .request = request->list_tasks};
    uint64_t id = walk.request->selection->job;
    Wire__Job *job = reply_find_job(reply, id, NULL, error);
    if (!job || !request_select(store, walk.request->selection, &walk.selected, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(rowless_states); i++)
        read_rowless(&walk, rowless_states[i]);

    Wire__Page *page = reply_page(reply, job);
    walk.next = next_in(&walk.selected, walk.request->from);
    if (walk.next < BEYOND_TASKS)
        store_each_attempt(store, id, (uint32_t)walk.next, add_row, &walk);
    if (!walk.stopped)
        add_rowless_before(&walk, BEYOND_TASKS);
    page->next = next_in(&walk.selected, walk.next);
    page->last = page->next == BEYOND_TASKS;
    idset_free(&walk.selected);
    for (size_t i = 0; i < COUNT_OF(rowless_states); i++)
        idset_free(&walk.rowless[rowless_states[i]]);
    return true;
}
