/* Joining each receive to its send. MPI delivers the messages of one channel and tag in the order
 * sent, to receives in the order posted, so times play no part.
 *
 * Each channel is a queue. A receive nearly always takes the head; messages that it has to pass
 * over are set aside in a queue for their tag. Until a message is taken, `received` links it to the
 * next. */
#include <stdlib.h>

#include "client/analysis/building/building.h"

struct queue {
    uint32_t head;
    uint32_t tail;
};

struct passage {
    struct queue queue;
    uint32_t set_aside; /* how many */
    int64_t surplus;    /* of receives over sends */
};

struct matching {
    struct builder *builder;
    const struct timeline *timeline;
    struct passage *passages; /* by channel */
    struct buffer sidings;    /* struct queue */
    struct lookup sidings_by_tag;
    struct lookup surpluses; /* by channel and tag, less one, for channels that have any */
};

static void enqueue(struct timeline_message *messages, struct queue *queue, uint32_t message) {
    *(queue->head == TIMELINE_NONE ? &queue->head : &messages[queue->tail].received) = message;
    queue->tail = message;
}

static uint32_t dequeue(struct timeline_message *messages, struct queue *queue) {
    uint32_t message = queue->head;
    queue->head = messages[message].received;
    messages[message].received = TIMELINE_NONE;
    return message;
}

static void set_aside(struct matching *matching, struct passage *passage) {
    struct timeline_message *messages = matching->timeline->messages;
    uint32_t message = dequeue(messages, &passage->queue);
    uint32_t *siding = lookup_place(&matching->sidings_by_tag, messages[message].channel,
                                    (uint32_t)messages[message].tag);
    struct queue empty = {TIMELINE_NONE, TIMELINE_NONE};
    enqueue(messages, lookup_item(siding, &matching->sidings, &empty, sizeof empty), message);
    passage->set_aside++;
}

/* The queue at whose head the claim's message is, or NULL. */
static struct queue *find_queue(struct matching *matching, const struct claim *claim) {
    struct passage *passage = &matching->passages[claim->channel];
    if (passage->set_aside > 0) {
        uint32_t siding =
            lookup_find(&matching->sidings_by_tag, claim->channel, (uint32_t)claim->tag);
        struct queue *sidings = BUFFER_ITEMS(&matching->sidings, struct queue);
        if (siding != TIMELINE_NONE && sidings[siding].head != TIMELINE_NONE)
            return &sidings[siding];
    }
    while (passage->queue.head != TIMELINE_NONE) {
        if (matching->timeline->messages[passage->queue.head].tag == claim->tag)
            return &passage->queue;
        set_aside(matching, passage);
    }
    return NULL;
}

static bool is_definite(const struct claim *claim) {
    return !(claim->channel & BUILDING_WILD) &&
           (claim->tag != TIMELINE_ANY || claim->received != TIMELINE_NONE);
}

static bool has_taken(const struct claim *claim) {
    return is_definite(claim) && claim->receive != TIMELINE_NONE &&
           claim->received != TIMELINE_NONE;
}

/* Only where the sender's trace is whole does a surplus show that some receive has no send. */
static void count_surpluses(struct matching *matching) {
    const struct timeline *timeline = matching->timeline;
    for (struct claim_cursor cursor = {0}; claims_next(matching->builder, &cursor);) {
        if (has_taken(&cursor.claim))
            matching->passages[cursor.claim.channel].surplus++;
    }
    bool is_any = false;
    for (uint32_t i = 0; i < timeline->channel_count; i++) {
        const struct timeline_rank *sender = &timeline->ranks[timeline->channels[i].from];
        if (sender->ending != RANK_FINISHED || sender->has_totals)
            matching->passages[i].surplus = 0;
        is_any |= matching->passages[i].surplus > 0;
    }
    for (struct claim_cursor cursor = {0}; is_any && claims_next(matching->builder, &cursor);) {
        const struct claim *claim = &cursor.claim;
        if (has_taken(claim) && matching->passages[claim->channel].surplus > 0)
            ++*lookup_place(&matching->surpluses, claim->channel, (uint32_t)claim->tag);
    }
    for (uint32_t i = 0; is_any && i < timeline->message_count; i++) {
        const struct timeline_message *message = &timeline->messages[i];
        if (matching->passages[message->channel].surplus > 0)
            --*lookup_place(&matching->surpluses, message->channel, (uint32_t)message->tag);
    }
}

/* If one receive must go without, it is the first that ended before its message was sent. Giving it
 * that message would put all the later ones out by one. */
static bool must_go_without(struct matching *matching, const struct claim *claim,
                            const struct timeline_message *message) {
    const struct timeline_call *calls = matching->timeline->calls;
    if (matching->passages[claim->channel].surplus <= 0 || claim->received == TIMELINE_NONE ||
        calls[claim->received].end >= calls[message->send].start)
        return false;
    uint32_t *surplus = lookup_place(&matching->surpluses, claim->channel, (uint32_t)claim->tag);
    if ((int32_t)*surplus < 0)
        return false;
    --*surplus;
    return true;
}

/* Returns whether it got a message. */
static bool serve(struct matching *matching, const struct claim *claim) {
    struct builder *builder = matching->builder;
    struct timeline_message *messages = matching->timeline->messages;
    struct queue *queue = find_queue(matching, claim);
    if (claim->receive == TIMELINE_NONE) {
        if (queue)
            *PUSH(&builder->sightings, struct sighting) =
                (struct sighting){claim->received, messages[queue->head].send};
        return false;
    }
    if (!queue || must_go_without(matching, claim, &messages[queue->head])) {
        if (claim->received != TIMELINE_NONE)
            *PUSH(&builder->strays, struct timeline_stray) = (struct timeline_stray){
                claim->channel, claim->tag, claim->receive, claim->received};
        return false;
    }
    struct passage *passage = &matching->passages[claim->channel];
    passage->set_aside -= queue != &passage->queue;
    struct timeline_message *message = &messages[dequeue(messages, queue)];
    message->receive = claim->receive;
    message->received = claim->received;
    return true;
}

static void serve_all(struct matching *matching) {
    const struct builder *builder = matching->builder;
    const struct open_claim *open = BUFFER_ITEMS(&builder->open_claims, struct open_claim);
    size_t open_count = BUFFER_COUNT(&builder->open_claims, struct open_claim);
    struct claim_cursor cursor = {0};
    for (size_t i = 0, next = 0; claims_next(builder, &cursor); i++) {
        bool is_served = is_definite(&cursor.claim) && serve(matching, &cursor.claim);
        if (next < open_count && open[next].claim == i)
            matching->timeline->pendings[open[next++].pending].is_matched = is_served;
    }
}

static void empty(struct timeline_message *messages, struct queue *queue) {
    while (queue->head != TIMELINE_NONE)
        dequeue(messages, queue);
}

void matching_join(struct builder *builder) {
    const struct timeline *timeline = builder->timeline;
    struct matching matching = {
        .builder = builder,
        .timeline = timeline,
        .passages = must_allocate(timeline->channel_count, sizeof *matching.passages),
    };
    for (uint32_t i = 0; i < timeline->channel_count; i++)
        matching.passages[i].queue.head = TIMELINE_NONE;
    for (uint32_t i = 0; i < timeline->message_count; i++) {
        struct passage *passage = &matching.passages[timeline->messages[i].channel];
        enqueue(timeline->messages, &passage->queue, i);
        passage->surplus--;
    }
    count_surpluses(&matching);
    serve_all(&matching);

    for (uint32_t i = 0; i < timeline->channel_count; i++)
        empty(timeline->messages, &matching.passages[i].queue);
    for (size_t i = 0; i < BUFFER_COUNT(&matching.sidings, struct queue); i++)
        empty(timeline->messages, &BUFFER_ITEMS(&matching.sidings, struct queue)[i]);
    for (uint32_t i = 0; i < timeline->pending_count; i++) {
        struct timeline_pending *pending = &timeline->pendings[i];
        if (pending->operation == OPERATION_SEND && pending->item != TIMELINE_NONE)
            pending->is_matched = timeline->messages[pending->item].receive != TIMELINE_NONE;
    }
    free(matching.passages);
    buffer_free(&matching.sidings);
    lookup_free(&matching.sidings_by_tag);
    lookup_free(&matching.surpluses);
}

void matching_part(struct builder *builder, struct timeline_message *message) {
    *PUSH(&builder->strays, struct timeline_stray) = (struct timeline_stray){
        message->channel, message->tag, message->receive, message->received};
    message->receive = message->received = TIMELINE_NONE;
}
