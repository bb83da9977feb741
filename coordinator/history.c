/* A job's history, for its report. A page takes a few milliseconds, whatever the job's size. */
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/request.h"
#include "coordinator/store/history.h"
#include "proto/model/bytes.h"
#include "proto/model/history.h"

enum {
    PAGE_ITEMS = 8000,
    PAGE_NUMBERS = PAGE_ITEMS * HISTORY_FIELDS,
};

struct named_agent {
    uint64_t key;
    size_t position;
};

struct entry {
    int64_t fields[HISTORY_FIELDS];
};

struct page {
    struct reply *reply;
    Wire__History wire;
    struct buffer numbers; /* int64_t */
    size_t items;

    struct buffer agents; /* char *, in the reply's arena */
    struct index agents_by_key;
    const struct named_agent *last_agent;
    struct buffer pending; /* struct entry: one task's, newest first */
    struct entry previous;
};

static void put(struct page *page, const int64_t *numbers, size_t count) {
    MUST(buffer_append(&page->numbers, numbers, count * sizeof *numbers));
}

/* False if it has to wait for the next page. */
static bool make_room(struct page *page, uint64_t item) {
    page->wire.next = item;
    page->wire.has_next =
        page->items++ == PAGE_ITEMS || BUFFER_COUNT(&page->numbers, int64_t) >= PAGE_NUMBERS;
    return !page->wire.has_next;
}

static size_t place_agent(struct page *page, const char *name) {
    const struct named_agent *last = page->last_agent;
    if (last && strcmp(BUFFER_ITEMS(&page->agents, char *)[last->position], name) == 0)
        return last->position;
    uint64_t key = bytes_hash(BYTES_FIRST_HASH, bytes_of_text(name));
    struct named_agent *agent = INDEX_FIND(&page->agents_by_key, key, struct named_agent, key);
    if (!agent) {
        char *copy = arena_text(&page->reply->arena, name);
        agent = REPLY_KEEP(page->reply,
                           ((struct named_agent){key, BUFFER_COUNT(&page->agents, void *)}));
        MUST(index_add(&page->agents_by_key, &agent->key) &&
             buffer_append(&page->agents, (void *)&copy, sizeof(void *)));
    }
    page->last_agent = agent;
    return agent->position;
}

static void put_pending(struct page *page) {
    for (size_t i = BUFFER_COUNT(&page->pending, struct entry); i-- > 0;) {
        const struct entry *entry = &BUFFER_ITEMS(&page->pending, struct entry)[i];
        struct entry step;
        for (size_t j = 0; j < HISTORY_FIELDS; j++)
            step.fields[j] = entry->fields[j] - page->previous.fields[j];
        put(page, step.fields, HISTORY_FIELDS);
        page->previous = *entry;
    }
    page->pending.size = 0;
}

/* Agents report times, and sums of a few of these cannot overflow. */
static int64_t bounded(int64_t time) {
    return MIN(MAX(time, -NEVER / 16), NEVER / 16);
}

static bool add_attempt(void *context, const struct attempt_row *row) {
    struct page *page = context;
    const Wire__Status *status = &row->status;
    const struct entry *newer = BUFFER_ITEMS(&page->pending, struct entry);
    if (page->pending.size == 0 || newer->fields[HISTORY_TASK] != row->task) {
        put_pending(page);
        if (!make_room(page, row->task))
            return false;
    }
    int64_t start = bounded(status->started) + bounded(row->skew);
    int64_t end = row->vacated ?: bounded(status->ended) + bounded(row->skew);
    bool has_slots = !row->vacated && !state_has_ended(status->state);
    struct entry entry = {{
        [HISTORY_TASK] = row->task,
        [HISTORY_NUMBER] = row->number,
        [HISTORY_AGENT] = (int64_t)place_agent(page, row->agent ?: ""),
        [HISTORY_SLOTS] = MAX(row->slots, 1),
        [HISTORY_STATE] = status->state,
        [HISTORY_REASON] = status->reason,
        [HISTORY_START] = start,
        [HISTORY_DURATION] = has_slots ? -1 : MAX(end - start, 0),
        [HISTORY_CPU] = bounded(status->user_time) + bounded(status->system_time),
    }};
    MUST(buffer_append(&page->pending, &entry, sizeof entry));
    return true;
}

static bool add_prerequisites(void *context, uint32_t task, const Wire__Record *terms) {
    struct page *page = context;
    if (!make_room(page, task))
        return false;
    if (terms->n_after > 0)
        put(page, (int64_t[]){task, (int64_t)terms->n_after}, 2);
    for (size_t i = 0; i < terms->n_after; i++)
        put(page, &(int64_t){terms->after[i]}, 1);
    return true;
}

static void list_prerequisites(struct page *page, uint64_t job, uint32_t from) {
    struct idset rest = {0};
    MUST(idset_add(&rest, from, UINT32_MAX));
    store_each_terms(page->reply->server->store, job, &rest, add_prerequisites, page);
    idset_free(&rest);
}

static bool add_admission(void *context, const struct admission_row *row) {
    struct page *page = context;
    if (!make_room(page, row->id))
        return false;
    put(page, (int64_t[]){row->tasks.first, row->tasks.last, row->date}, 3);
    return true;
}

bool request_list_history(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct store *store = reply->server->store;
    const Wire__ListHistory *list = request->list_history;
    if (!store_has_job(store, list->job))
        return reply_fail_no_job(list->job, error);

    struct page page = {.reply = reply, .wire = WIRE__HISTORY__INIT};
    uint32_t task = (uint32_t)MIN(list->from, UINT32_MAX);
    if (list->part == WIRE__LIST_HISTORY__PART__ATTEMPTS)
        store_each_started(store, list->job, task, add_attempt, &page);
    else if (list->part == WIRE__LIST_HISTORY__PART__PREREQUISITES)
        list_prerequisites(&page, list->job, task);
    else
        store_each_admission(store, list->job, list->from, add_admission, &page);
    put_pending(&page);

    page.wire.date = clock_wall();
    page.wire.numbers = BUFFER_ITEMS(&page.numbers, int64_t);
    page.wire.n_numbers = BUFFER_COUNT(&page.numbers, int64_t);
    page.wire.agents = BUFFER_ITEMS(&page.agents, char *);
    page.wire.n_agents = BUFFER_COUNT(&page.agents, void *);
    reply->wire.history = REPLY_KEEP(reply, page.wire);
    arena_adopt(&reply->arena, &page.numbers);
    arena_adopt(&reply->arena, &page.agents);
    index_clear(&page.agents_by_key);
    buffer_free(&page.pending);
    return true;
}
