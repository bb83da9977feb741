#include "client/debugger/leg.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/ids.h"
#include "client/debugger/news.h"
#include "client/debugger/state.h"
#include "client/lib/stacks.h"
#include "client/lib/stream.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/group/parley.h"
#include "proto/model/codec.h"

void legs_offer(struct engine *engine, uint32_t task, const char *agent) {
    struct leg *found = NULL;
    LIST_EACH (leg, &engine->legs, struct leg, in_engine)
        if (strcmp(leg->agent, agent) == 0)
            found = leg;
    if (!found) {
        found = NEW(struct leg);
        found->agent = must_copy(agent);
        found->stream = stream_to_agent(engine->job, task, WIRE__SUBJECT__KIND__GROUP,
                                        (ProtobufCBinaryData){0}, &found->failure);
        list_append(&engine->legs, &found->in_engine);
    }
    MUST(idset_add(&found->ids, task, task) && idset_add(&found->offered, task, task));
}

static void send_order(struct engine *engine, struct leg *leg, Group__Order order,
                       const struct idset *ids) {
    if (idset_is_empty(ids) || leg->failure.code)
        return;
    Wire__IdSet wire = idset_to_wire(ids);
    order.ids = &wire;
    order.serial = ++engine->serial;
    struct buffer bytes = {0};
    parley_append(&bytes, &order);
    halter_error error;
    if (halter_stream_write(leg->stream, bytes.data, bytes.size, &error) != HALTER_OK)
        fail(&leg->failure, (enum error_code)error.code, "%s", error.message);
    leg->owed++;
    engine->last_order = clock_now();
    buffer_free(&bytes);
}

void legs_send(struct engine *engine, Group__Order order, const struct idset *ids) {
    LIST_EACH (leg, &engine->legs, struct leg, in_engine) {
        struct idset own = ids_among(&leg->ids, ids);
        send_order(engine, leg, order, &own);
        idset_free(&own);
    }
}

static bool read_positions(struct leg *leg, const Wire__IdSet *wire, struct idset *ids) {
    struct idset positions = {0};
    if (!idset_from_wire(&positions, wire, &leg->failure))
        return false;
    for (uint32_t i = 0; i < BUFFER_COUNT(&leg->roll, uint32_t); i++) {
        uint32_t task = BUFFER_ITEMS(&leg->roll, uint32_t)[i];
        MUST(!idset_contains(&positions, i) || idset_add(ids, task, task));
    }
    idset_free(&positions);
    return true;
}

static bool take_tree(struct course *course, struct leg *leg, Wire__StackTree *tree) {
    struct translation {
        struct idset ids;
        Wire__IdSet view;
        Wire__IdSet *positions;
    } *translations = must_allocate(tree->n_branches, sizeof *translations);
    for (size_t i = 0; i < tree->n_branches; i++) {
        struct translation *translation = &translations[i];
        translation->positions = tree->branches[i]->ids;
        read_positions(leg, translation->positions, &translation->ids);
        translation->view = idset_to_wire(&translation->ids);
        tree->branches[i]->ids = &translation->view;
    }
    course->stacks = course->stacks ?: NEW(halter_stacks);
    bool merged = stacktree_merge(&course->stacks->tree, tree, &leg->failure);
    for (size_t i = 0; i < tree->n_branches; i++) {
        tree->branches[i]->ids = translations[i].positions;
        idset_free(&translations[i].ids);
    }
    free(translations);
    return merged;
}

static bool take_answer(struct engine *engine, struct leg *leg, const Group__Answer *answer,
                        bool is_news) {
    struct idset ids = {0};
    if (!read_positions(leg, answer->ids, &ids))
        return false;
    if (!is_news)
        answers_add(&engine->course.replies, answer->saying, &ids);
    else
        news_hear(engine, answer->saying, &ids);
    if (is_news && saying_is_farewell(answer->saying->kind))
        ids_remove(&leg->ids, &ids);
    idset_free(&ids);
    return true;
}

static bool take_bulletin(struct engine *engine, struct leg *leg, const Group__Bulletin *bulletin) {
    if (bulletin->has_serial && (bulletin->serial <= engine->abandoned || leg->owed == 0))
        return true;
    leg->owed -= bulletin->has_serial;
    for (size_t i = 0; i < bulletin->n_answers; i++)
        if (!take_answer(engine, leg, bulletin->answers[i], !bulletin->has_serial))
            return false;
    return !bulletin->tree || take_tree(&engine->course, leg, bulletin->tree);
}

static void receive(struct engine *engine, struct leg *leg) {
    struct error error = {ERROR_UNREACHABLE, "its stream was closed"};
    int64_t count = stream_read_more(leg->stream, &leg->incoming, patience_for(0), &error);
    if (count == 0 || (count < 0 && error.code != ERROR_TIMEOUT))
        leg->failure = error;
    void *bulletin;
    while (!leg->failure.code &&
           parley_take(&leg->incoming, &group__bulletin__descriptor, &bulletin, &leg->failure) &&
           bulletin) {
        take_bulletin(engine, leg, bulletin);
        codec_free(bulletin);
    }
}

static void close_leg(struct leg *leg) {
    halter_stream_close(leg->stream);
    list_leave(&leg->in_engine);
    idset_free(&leg->ids);
    idset_free(&leg->offered);
    buffer_free(&leg->roll);
    buffer_free(&leg->incoming);
    free(leg->agent);
    free(leg);
}

void legs_pump(struct engine *engine) {
    LIST_EACH (leg, &engine->legs, struct leg, in_engine) {
        send_order(engine, leg, ORDER(JOIN), &leg->offered);
        IDS_EACH (task, &leg->offered)
            MUST(buffer_append(&leg->roll, &task, sizeof task));
        idset_free(&leg->offered);
        if (!leg->failure.code)
            receive(engine, leg);
        if (!leg->failure.code)
            continue;
        char *words = must_format("lost touch with agent %s: %s", leg->agent, leg->failure.message);
        news_hear(engine, &SAYING(DROPPED, words), &leg->ids);
        free(words);
        close_leg(leg);
    }
}

const char *legs_awaited(const struct engine *engine) {
    LIST_EACH (leg, &engine->legs, struct leg, in_engine)
        if (leg->owed > 0)
            return leg->agent;
    return NULL;
}

void legs_forgive(struct engine *engine) {
    engine->abandoned = engine->serial;
    LIST_EACH (leg, &engine->legs, struct leg, in_engine)
        leg->owed = 0;
}

void legs_free(struct engine *engine) {
    LIST_EACH (leg, &engine->legs, struct leg, in_engine)
        close_leg(leg);
}
