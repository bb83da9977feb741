#include "client/analysis/mpi/playback.h"

#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "proto/model/trace_reader.h"

/* The sequences of other collectives count up from 0, and need no looking up. */
#define FIRST_PERSISTENT (UINT64_C(1) << 40)

struct playback_site {
    uint32_t index;
    enum trace_role role;
    bool is_reading;
};

static char *copy_text(struct trace_text text) {
    return must_format("%.*s", (int)MIN(text.size, PATH_MAX), text.size ? text.at : "");
}

/* ---- Time */

static void take_clock(struct playback *playback, const struct trace_clock *clock) {
    const struct trace_clock *best = &playback->clock;
    if (!playback->has_clock || (clock->error && (!best->error || clock->error < best->error)))
        playback->clock = *clock;
    playback->has_clock = true;
}

/* Processes that read one clock get one offset, so that their times stay exact among themselves. */
static void begin(struct playback *playback) {
    struct stage *stage = playback->stage;
    if (stage->offsets.size == 0)
        stage->epoch = playback->clock.offset;
    uint64_t key = playback->rank.clock;
    uint32_t *index = lookup_place(&stage->offsets_by_clock, key, key ? 0 : playback->rank.rank);
    int64_t offset = playback->has_clock ? playback->clock.offset - stage->epoch : 0;
    playback->offset = *(int64_t *)lookup_item(index, &stage->offsets, &offset, sizeof offset);
    playback->rank.epoch = stage->epoch;
    playback->latest = INT64_MIN;
    playback->is_begun = true;
    builder_begin_rank(stage->builder, &playback->rank);
}

static int64_t time_of(struct playback *playback, int64_t time) {
    playback->latest = MAX(playback->latest, time + playback->offset);
    return time + playback->offset;
}

/* ---- Definitions */

static void define_module(struct playback *playback, const struct trace_event *event) {
    char *path = copy_text(event->module.path);
    *PUSH(&playback->modules, struct names_module *) = names_module(
        playback->stage->names, path, event->module.build_id.at, event->module.build_id.size);
    free(path);
}

static void define_site(struct playback *playback, const struct trace_event *event) {
    static const enum function_kind kinds[TRACE_ROLE_ONE_SIDED + 1] = {
        [TRACE_ROLE_INIT] = FUNCTION_STARTUP,          [TRACE_ROLE_FINALIZE] = FUNCTION_STARTUP,
        [TRACE_ROLE_MESSAGE] = FUNCTION_POINT,         [TRACE_ROLE_WAIT] = FUNCTION_POINT,
        [TRACE_ROLE_COLLECTIVE] = FUNCTION_COLLECTIVE, [TRACE_ROLE_IO] = FUNCTION_IO,
    };
    struct stage *stage = playback->stage;
    const struct trace_site *site = &event->site;
    char *spelling = copy_text(site->function);
    const char *function = names_text(stage->names, spelling, strlen(spelling));
    free(spelling);
    struct names_module *module =
        BUFFER_ITEMS(&playback->modules, struct names_module *)[site->module];
    const struct name *name = site->offset ? names_find(stage->names, module, site->offset) : NULL;
    uint32_t *index = lookup_place(&stage->sites, (uintptr_t)name, (uintptr_t)function);
    if (*index == TIMELINE_NONE) {
        *index = builder_reserve_site(stage->builder, function, kinds[site->role]);
        *PUSH(&stage->site_names, const struct name *) = name;
    }
    *PUSH(&playback->sites, struct playback_site) =
        (struct playback_site){*index, site->role, strstr(function, "read") != NULL};
}

static int32_t rank_of(const struct playback *playback, int32_t rank) {
    return rank < 0 ? rank : (int32_t)playback->world + rank;
}

static uint32_t make_communicator(struct playback *playback, uint64_t key,
                                  const struct trace_communicator *communicator) {
    struct stage *stage = playback->stage;
    struct buffer ranks = {0};
    for (size_t i = 0; i < communicator->run_count; i++) {
        const struct trace_run *run = &communicator->runs[i];
        for (uint32_t j = 0; run->first >= 0 && j < run->count &&
                             BUFFER_COUNT(&ranks, int32_t) < playback->world_size;
             j++)
            *PUSH(&ranks, int32_t) = rank_of(playback, run->first + run->step * (int32_t)j);
    }
    char *name = communicator->number == 0 ? must_copy("MPI_COMM_WORLD")
                                           : must_format("communicator %u", ++stage->communicators);
    uint32_t index = builder_communicator(stage->builder, key, name, BUFFER_ITEMS(&ranks, uint32_t),
                                          (uint32_t)BUFFER_COUNT(&ranks, uint32_t));
    free(name);
    buffer_free(&ranks);
    return index;
}

static void define_communicator(struct playback *playback, const struct trace_event *event) {
    uint64_t key = event->communicator.key + playback->world * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t index = builder_find_communicator(playback->stage->builder, key);
    *PUSH(&playback->communicators, uint32_t) =
        index != TIMELINE_NONE ? index : make_communicator(playback, key, &event->communicator);
}

static void define_phase(struct playback *playback, const struct trace_event *event) {
    char *name = copy_text(event->phase.name);
    *PUSH(&playback->phases, uint32_t) = builder_phase(playback->stage->builder, name);
    free(name);
}

static const struct playback_site *site_of(const struct playback *playback, uint32_t number) {
    return &BUFFER_ITEMS(&playback->sites, struct playback_site)[number];
}

static uint32_t communicator_of(const struct playback *playback,
                                const struct trace_operation *operation) {
    return BUFFER_ITEMS(&playback->communicators, uint32_t)[operation->communicator];
}

/* ---- Calls */

static bool *is_inside(struct playback *playback, uint32_t thread) {
    while (playback->is_inside.size <= thread)
        *PUSH(&playback->is_inside, bool) = false;
    return &BUFFER_ITEMS(&playback->is_inside, bool)[thread];
}

static void enter(struct playback *playback, const struct trace_event *event) {
    *is_inside(playback, event->thread) = true;
    builder_begin_call(playback->stage->builder, event->thread,
                       site_of(playback, event->call.site)->index,
                       time_of(playback, event->call.entered));
}

static void leave(struct playback *playback, const struct trace_event *event) {
    *is_inside(playback, event->thread) = false;
    playback->is_finalized |= site_of(playback, event->call.site)->role == TRACE_ROLE_FINALIZE;
    builder_end_call(playback->stage->builder, time_of(playback, event->time), event->call.count);
}

static void never_leave(struct playback *playback, const struct trace_event *event) {
    if (!*is_inside(playback, event->thread))
        enter(playback, event);
    time_of(playback, event->time);
    builder_end_call(playback->stage->builder, BUILDER_UNFINISHED, event->call.count);
}

static void mark_phase(struct playback *playback, const struct trace_event *event) {
    (event->kind == TRACE_PHASE_BEGIN ? builder_enter : builder_leave)(
        playback->stage->builder, event->thread,
        BUFFER_ITEMS(&playback->phases, uint32_t)[event->phase.number],
        time_of(playback, event->time));
}

/* ---- Operations */

static const enum operation operations[] = {
    [TRACE_SEND] = OPERATION_SEND,     [TRACE_RECEIVE] = OPERATION_RECEIVE,
    [TRACE_PROBE] = OPERATION_RECEIVE, [TRACE_COLLECTIVE] = OPERATION_COLLECTIVE,
    [TRACE_READ] = OPERATION_OTHER,    [TRACE_WRITE] = OPERATION_OTHER,
};

static void begin_operation(struct playback *playback, const struct trace_event *event) {
    static const enum flow flows[TRACE_NEIGHBOURS + 1] = {
        [TRACE_BARRIER] = FLOW_ALL,
        [TRACE_ONE_TO_ALL] = FLOW_FROM_ROOT,
        [TRACE_ALL_TO_ONE] = FLOW_TO_ROOT,
        [TRACE_ALL_TO_ALL] = FLOW_ALL,
    };
    struct builder *builder = playback->stage->builder;
    const struct trace_operation *operation = &event->operation;
    int32_t peer = rank_of(playback, operation->peer);
    struct ticket ticket = {.index = TIMELINE_NONE};
    if (operation->action == TRACE_SEND) {
        ticket = builder_send(builder, communicator_of(playback, operation), peer, operation->tag,
                              operation->bytes);
    } else if (operation->action == TRACE_RECEIVE) {
        ticket =
            builder_receive(builder, communicator_of(playback, operation), peer, operation->tag);
    } else if (operation->action == TRACE_COLLECTIVE) {
        uint32_t communicator = communicator_of(playback, operation);
        ticket = operation->sequence < FIRST_PERSISTENT
                     ? builder_collective(builder, communicator, peer, operation->bytes)
                     : builder_keyed_collective(builder, communicator, operation->sequence, peer,
                                                operation->bytes);
        builder_set_flow(builder, ticket, flows[operation->pattern]);
    }
    *PUSH(&playback->tickets, uint32_t) = ticket.index;
}

static struct ticket ticket_of(const struct playback *playback,
                               const struct trace_operation *operation) {
    return (struct ticket){operations[operation->action],
                           BUFFER_ITEMS(&playback->tickets, uint32_t)[operation->number]};
}

static void end_operation(struct playback *playback, const struct trace_event *event) {
    struct builder *builder = playback->stage->builder;
    const struct trace_operation *operation = &event->operation;
    struct ticket ticket = ticket_of(playback, operation);
    int32_t peer = rank_of(playback, operation->peer);
    if (operation->outcome == TRACE_CANCELLED || operation->outcome == TRACE_FAILED) {
        builder_cancel(builder, ticket);
    } else if (operation->action == TRACE_PROBE) {
        builder_probe(builder, communicator_of(playback, operation), peer, operation->tag);
    } else if (ticket.operation == OPERATION_OTHER) {
        bool is_read = operation->action == TRACE_READ;
        builder_file(builder, is_read ? operation->bytes : 0, is_read ? 0 : operation->bytes);
    } else {
        builder_resolve(builder, ticket, peer, operation->tag);
        builder_complete(builder, ticket);
    }
}

static void leave_pending(struct playback *playback, const struct trace_event *event) {
    struct builder *builder = playback->stage->builder;
    const struct trace_operation *operation = &event->operation;
    enum operation kind = operations[operation->action];
    if (kind == OPERATION_OTHER)
        return;
    bool is_collective = kind == OPERATION_COLLECTIVE;
    struct timeline_pending pending = {
        .operation = kind,
        .site = site_of(playback, operation->site)->index,
        .peer = is_collective ? TIMELINE_ANY : rank_of(playback, operation->peer),
        .tag = is_collective ? TIMELINE_ANY : operation->tag,
        .communicator = communicator_of(playback, operation),
        .bytes = kind == OPERATION_RECEIVE ? 0 : operation->bytes,
    };
    if (playback->is_full)
        builder_pending(builder, pending, event->thread, operation->is_awaited);
    else if (operation->action == TRACE_PROBE)
        builder_await(builder,
                      builder_receive(builder, pending.communicator, pending.peer, pending.tag));
    else if (operation->is_awaited)
        builder_await(builder, ticket_of(playback, operation));
}

/* ---- Totals */

static void end_detail(struct playback *playback, const struct trace_event *event) {
    playback->is_full = true;
    playback->shortage = event->shortage;
    builder_end_detail(playback->stage->builder, time_of(playback, event->time));
}

static void add_total(struct playback *playback, const struct trace_event *event) {
    struct builder *builder = playback->stage->builder;
    const struct trace_total *total = &event->total;
    time_of(playback, event->time);
    if (total->measure == TRACE_TOTAL_CALLS) {
        const struct playback_site *site = site_of(playback, total->key);
        playback->is_finalized |= site->role == TRACE_ROLE_FINALIZE && total->count > 0;
        builder_total(builder, site->index, total->count, total->time);
        if (site->role == TRACE_ROLE_IO)
            builder_file(builder, site->is_reading ? total->bytes : 0,
                         site->is_reading ? 0 : total->bytes);
    } else if (total->measure == TRACE_TOTAL_SENT) {
        builder_traffic(builder, rank_of(playback, (int32_t)total->key), total->count,
                        total->bytes);
    } else if (total->measure == TRACE_TOTAL_SIZES) {
        builder_sizes(builder, total->key, total->count);
    } else if (total->measure == TRACE_TOTAL_PHASE) {
        builder_phase_total(builder, BUFFER_ITEMS(&playback->phases, uint32_t)[total->key],
                            total->count, total->time);
    }
}

/* ---- Events */

static void (*const takers[])(struct playback *playback, const struct trace_event *event) = {
    [TRACE_ENTER] = enter,
    [TRACE_LEAVE] = leave,
    [TRACE_BEGIN] = begin_operation,
    [TRACE_DONE] = end_operation,
    [TRACE_MODULE] = define_module,
    [TRACE_SITE] = define_site,
    [TRACE_COMMUNICATOR] = define_communicator,
    [TRACE_PHASE] = define_phase,
    [TRACE_PHASE_BEGIN] = mark_phase,
    [TRACE_PHASE_END] = mark_phase,
    [TRACE_FULL] = end_detail,
    [TRACE_TOTAL] = add_total,
    [TRACE_PENDING_CALL] = never_leave,
    [TRACE_PENDING] = leave_pending,
};

void playback_take(struct playback *playback, const struct trace_event *event) {
    if (event->kind == TRACE_CLOCK) {
        take_clock(playback, &event->clock);
        return;
    }
    if (!playback->is_begun)
        begin(playback);
    if (event->thread != playback->thread)
        builder_switch(playback->stage->builder, playback->thread = event->thread);
    if (event->kind < COUNT_OF(takers) && takers[event->kind])
        takers[event->kind](playback, event);
}

void playback_end(struct playback *playback, bool is_damaged) {
    if (!playback->is_begun)
        begin(playback);
    enum rank_ending ending = is_damaged ? RANK_DAMAGED : RANK_STOPPED;
    int64_t end = playback->latest;
    if (playback->is_finalized)
        ending = RANK_FINISHED;
    else if (!is_damaged && playback->alive_until && playback->has_clock)
        end = MAX(end, playback->alive_until - playback->stage->epoch);
    builder_end_rank(playback->stage->builder, ending, end);
    if (ending == RANK_STOPPED && !playback->alive_until)
        builder_linger(playback->stage->builder);

    struct buffer *buffers[] = {&playback->modules, &playback->sites,   &playback->communicators,
                                &playback->phases,  &playback->tickets, &playback->is_inside};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}
