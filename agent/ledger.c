#include "agent/ledger.h"

#include <assert.h>

#include "common/clock.h"
#include "common/memory.h"
#include "proto/model/state.h"
#include "proto/model/status.h"

/* While there is work in the queue, results wait for company: each report costs a commit. */
#define REPORT_DELAY (50 * MILLISECOND)

/* Tasks are queued here only because their job's were quick. If that was wrong, the coordinator
 * should have them back, to give the next free slot to whichever job's turn it is. */
#define QUEUE_PATIENCE SECOND
#define STUCK_PATIENCE (250 * MILLISECOND)

enum {
    REPORT_SIZE = 1024
};

void ledger_init(struct ledger *ledger, const struct ledger_handlers *handlers, uint32_t slots) {
    *ledger = (struct ledger){.handlers = handlers, .slots = slots, .news_due = NEVER};
}

static void discard(struct ledger *ledger, struct entry *entry) {
    index_remove(&ledger->by_assignment, &entry->assignment);
    list_leave(&entry->in_ledger);
    list_leave(&entry->in_queue);
    list_leave(&entry->in_news);
    Wire__Status status = entry->status;
    ledger->handlers->discard(entry);
    status_clear(&status);
}

void ledger_clear(struct ledger *ledger) {
    LIST_EACH (entry, &ledger->entries, struct entry, in_ledger)
        discard(ledger, entry);
    ledger->running = 0;
    ledger->taken = (struct resources){0};
    ledger->taken_gpus = 0;
}

struct entry *ledger_find(const struct ledger *ledger, uint64_t assignment) {
    return INDEX_FIND(&ledger->by_assignment, assignment, struct entry, assignment);
}

static bool has_news(const struct entry *entry) {
    if (entry->stage == ENTRY_RUNNING)
        return !entry->settled && entry->status.state != WIRE__STATE__WAITING;
    return entry->stage == ENTRY_COMPLETE;
}

static void announce(struct ledger *ledger, struct entry *entry, int64_t due) {
    list_join(has_news(entry) ? &ledger->news : NULL, &entry->in_news);
    if (entry->in_news.list)
        ledger->news_due = MIN(ledger->news_due, due);
}

void ledger_list_holdings(const struct ledger *ledger, struct buffer *holdings) {
    LIST_EACH (entry, &ledger->entries, struct entry, in_ledger) {
        if (!entry->settled)
            MUST(buffer_append(holdings, &entry->assignment, sizeof entry->assignment));
    }
}

void ledger_welcome(struct ledger *ledger, const Wire__Welcome *welcome) {
    ledger->connected = true;
    ledger->lease = welcome->lease;
    ledger_pong(ledger, welcome->pong);
    LIST_EACH (entry, &ledger->entries, struct entry, in_ledger)
        announce(ledger, entry, 0);
}

void ledger_pong(struct ledger *ledger, int64_t ping_sent) {
    if (ledger->connected)
        ledger->lease_end = MAX(ledger->lease_end, ping_sent + ledger->lease);
}

void ledger_disconnect(struct ledger *ledger) {
    ledger->connected = false;
}

static void hand_back(struct ledger *ledger, struct entry *entry) {
    list_leave(&entry->in_queue);
    entry->stage = ENTRY_COMPLETE;
    announce(ledger, entry, 0);
}

static void admit(struct ledger *ledger, const Wire__Order *order, uint32_t position, int64_t now) {
    struct entry *entry = ledger->handlers->admit(ledger, order);
    *entry = (struct entry){
        .assignment = order->assignment + position,
        .task = order->task + position * order->step,
        .attempt = order->attempt,
        .halted = order->halted,
        .is_rank = order->gang != NULL,
        .status = WIRE__STATUS__INIT,
        .queued_at = now,
        .demand = {order->cpus, order->gpus, order->memory},
    };
    MUST(index_add(&ledger->by_assignment, &entry->assignment));
    list_append(&ledger->entries, &entry->in_ledger);
    list_append(&ledger->queue, &entry->in_queue);
    if (ledger->paused)
        hand_back(ledger, entry);
}

static void obey(struct ledger *ledger, struct entry *entry, Wire__Order__Kind kind) {
    bool is_settle = kind == WIRE__ORDER__KIND__SETTLE;
    bool is_wanted_back = kind == WIRE__ORDER__KIND__RECALL || kind == WIRE__ORDER__KIND__CANCEL ||
                          kind == WIRE__ORDER__KIND__FOLD || kind == WIRE__ORDER__KIND__EXPIRE;
    if (kind == WIRE__ORDER__KIND__STOP_CLOCK || kind == WIRE__ORDER__KIND__START_CLOCK)
        entry->clock_stopped = kind == WIRE__ORDER__KIND__STOP_CLOCK;
    if (entry->stage == ENTRY_RUNNING) {
        entry->settled |= is_settle;
        entry->wanted_back |= is_wanted_back;
        if (is_settle)
            list_leave(&entry->in_news);
        if (kind != WIRE__ORDER__KIND__RUN && kind != WIRE__ORDER__KIND__RECALL)
            ledger->handlers->control(entry, kind);
    } else if (is_settle) {
        discard(ledger, entry);
    } else if (entry->stage == ENTRY_QUEUED && is_wanted_back) {
        hand_back(ledger, entry);
    }
}

void ledger_obey(struct ledger *ledger, const Wire__Order *order, int64_t now) {
    for (uint32_t position = 0; position < order->count; position++) {
        struct entry *entry = ledger_find(ledger, order->assignment + position);
        if (entry)
            obey(ledger, entry, order->kind);
        else if (order->kind == WIRE__ORDER__KIND__RUN)
            admit(ledger, order, position, now);
    }
}

/* A rank is not given up for a delay, since the others have started. */
static void hand_back_queue(struct ledger *ledger) {
    LIST_EACH (entry, &ledger->queue, struct entry, in_queue) {
        if (ledger->paused || !entry->is_rank)
            hand_back(ledger, entry);
    }
}

static bool has_room_for(const struct ledger *ledger, const struct entry *entry) {
    return (uint64_t)entry->demand.cpus + ledger->taken.cpus <= ledger->slots &&
           entry->demand.gpus <= ledger->gpus - ledger->taken.gpus &&
           entry->demand.memory <= ledger->memory - ledger->taken.memory;
}

int64_t ledger_tend(struct ledger *ledger, int64_t now) {
    const struct entry *first = LIST_FRONT(&ledger->queue, struct entry, in_queue);
    if (!first || !ledger->connected || has_room_for(ledger, first))
        return NEVER;
    int64_t limit = MIN(first->queued_at + QUEUE_PATIENCE,
                        MAX(first->queued_at, ledger->last_end) + STUCK_PATIENCE);
    if (now < limit)
        return limit;
    hand_back_queue(ledger);
    return NEVER;
}

/* The next tasks must be on their way well before the queue is empty. */
int64_t ledger_report_time(const struct ledger *ledger) {
    if (!ledger->connected || ledger->news.count == 0)
        return NEVER;
    bool running_low = ledger->queue.count <= 2 * ledger->news.count;
    return running_low || ledger->news.count >= REPORT_SIZE ? 0 : ledger->news_due;
}

struct entry *ledger_take_news(struct ledger *ledger, Wire__Update *update) {
    struct entry *entry = LIST_FRONT(&ledger->news, struct entry, in_news);
    if (!entry) {
        ledger->news_due = NEVER;
        return NULL;
    }
    list_leave(&entry->in_news);
    wire__update__init(update);
    update->assignment = entry->assignment;
    update->status = &entry->status;
    update->handed_back = entry->handed_back;
    return entry;
}

bool ledger_may_start(const struct ledger *ledger, const struct entry *entry, int64_t now) {
    return has_room_for(ledger, entry) && now < ledger->lease_end;
}

uint64_t ledger_choose_gpus(const struct ledger *ledger, const struct entry *entry) {
    uint64_t left = ~ledger->taken_gpus;
    for (uint32_t i = 0; i < entry->demand.gpus; i++)
        left &= left - 1;
    return ~ledger->taken_gpus & ~left;
}

void ledger_follow(struct entry *entry) {
    assert(entry->stage == ENTRY_QUEUED);
    list_leave(&entry->in_queue);
    entry->stage = ENTRY_RUNNING;
}

void ledger_start(struct ledger *ledger, struct entry *entry) {
    assert(has_room_for(ledger, entry));
    ledger_follow(entry);
    entry->leads = true;
    entry->held = entry->demand;
    entry->gpus = ledger_choose_gpus(ledger, entry);
    ledger->running++;
    ledger->taken.cpus += entry->held.cpus;
    ledger->taken.gpus += entry->held.gpus;
    ledger->taken.memory += entry->held.memory;
    ledger->taken_gpus |= entry->gpus;
}

static void hold_nothing(struct entry *entry) {
    entry->leads = false;
    entry->held = (struct resources){0};
    entry->gpus = 0;
}

void ledger_pass(struct entry *from, struct entry *to) {
    assert(from->leads && !to->leads && to->stage == ENTRY_RUNNING);
    to->leads = true;
    to->held = from->held;
    to->gpus = from->gpus;
    hold_nothing(from);
}

void ledger_requeue(struct ledger *ledger, struct entry *entry) {
    assert(entry->stage == ENTRY_RUNNING && !entry->leads);
    if (entry->settled) {
        discard(ledger, entry);
    } else if (entry->wanted_back || ledger->paused) {
        hand_back(ledger, entry);
    } else {
        entry->stage = ENTRY_QUEUED;
        list_insert(&ledger->queue, NULL, &entry->in_queue);
    }
}

/* A held task has no use for its cores. If it runs on, it has them again, free or not. */
static void hold_cpus(struct ledger *ledger, struct entry *entry, uint32_t cpus) {
    ledger->taken.cpus += cpus - entry->held.cpus;
    entry->held.cpus = cpus;
}

static void give_back_all(struct ledger *ledger, struct entry *entry) {
    hold_cpus(ledger, entry, 0);
    ledger->taken.gpus -= entry->held.gpus;
    ledger->taken.memory -= entry->held.memory;
    ledger->taken_gpus &= ~entry->gpus;
    ledger->running -= entry->leads;
    hold_nothing(entry);
}

bool ledger_note(struct ledger *ledger, struct entry *entry, const Wire__Status *status,
                 int64_t now) {
    assert(entry->stage == ENTRY_RUNNING || entry->stage == ENTRY_ENDED);
    if (entry->stage == ENTRY_RUNNING && state_has_ended(status->state)) {
        entry->stage = ENTRY_ENDED;
        ledger->last_end = now;
        give_back_all(ledger, entry);
    } else if (entry->leads) {
        hold_cpus(ledger, entry, status->state == WIRE__STATE__HELD ? 0 : entry->demand.cpus);
    }
    if (entry->stage == ENTRY_ENDED && entry->settled) {
        discard(ledger, entry);
        return false;
    }
    status_copy(&entry->status, status);
    announce(ledger, entry, now + REPORT_DELAY);
    return true;
}

void ledger_complete(struct ledger *ledger, struct entry *entry, int64_t now) {
    assert(entry->stage == ENTRY_ENDED);
    entry->stage = ENTRY_COMPLETE;
    announce(ledger, entry, now + REPORT_DELAY);
}

void ledger_pause(struct ledger *ledger, bool paused) {
    ledger->paused = paused || ledger->leaving;
    if (ledger->paused)
        hand_back_queue(ledger);
}

void ledger_leave(struct ledger *ledger) {
    ledger->leaving = true;
    ledger_pause(ledger, true);
    LIST_EACH (entry, &ledger->entries, struct entry, in_ledger) {
        if (entry->stage == ENTRY_RUNNING) {
            entry->handed_back = true;
            ledger->handlers->control(entry, WIRE__ORDER__KIND__SETTLE);
        }
    }
}
