#include "agent/marshal/errand.h"

#include <stdlib.h>

#include "agent/marshal/ask.h"
#include "agent/marshal/inspect.h"
#include "agent/marshal/motion.h"
#include "agent/marshal/point.h"
#include "agent/marshal/question.h"
#include "agent/marshal/shard.h"
#include "agent/marshal/stride.h"
#include "common/memory.h"
#include "proto/model/codec.h"

void errand_drop(struct errand *errand) {
    if (--errand->holds > 0)
        return;
    Wire__StackTree tree;
    MUST(stacktree_to_wire(&errand->tree, &tree));
    Group__Bulletin bulletin = GROUP__BULLETIN__INIT;
    bulletin.has_serial = true;
    bulletin.serial = errand->order->serial;
    bulletin.tree = tree.n_branches > 0 ? &tree : NULL;
    /* The client must know of a task that a command has ended before it gives the next. */
    marshal_send_news(errand->marshal);
    marshal_tell_client(errand->marshal, &errand->answers, bulletin);
    answers_free(&errand->answers);
    stacktree_free(&errand->tree);
    idset_free(&errand->ids);
    codec_free(errand->order);
    free(errand);
}

void errand_answer(struct errand *errand, const struct member *member,
                   const Group__Saying *saying) {
    answers_add_one(&errand->answers, saying, member->position);
}

/* ---- Orders */

static void leave(struct errand *errand, struct member *member) {
    member_leave(member, errand->order->fate, NULL);
}

/* Only its keeper can rescue a dying task's buffered output, so a death is left to that. */
static void resume(struct errand *errand, struct member *member) {
    const Group__Order *order = errand->order;
    if (member->phase != PHASE_STOPPED)
        return;
    if (member->is_held)
        member_leave(member, GROUP__FATE__KILL, "has died of what it was held for");
    else if (member_is_doomed(member) && !order->redirects)
        member_leave(member, GROUP__FATE__RELEASE, NULL);
    else
        motion_resume(member, order->n_commands ? order->commands[0] : NULL);
}

static void interrupt(UNUSED struct errand *errand, struct member *member) {
    motion_interrupt(member);
}

static bool is_ordered(const struct errand *errand, const struct member *member) {
    return member->phase != PHASE_GONE && idset_contains(&errand->ids, (uint32_t)member->task);
}

static void set(void *context, const struct reply *reply) {
    struct question *question = context;
    SHARD_EACH (member, question->member->shard)
        if (is_ordered(question->errand, member))
            errand_answer(question->errand, member,
                          reply->error ? &SAYING(ERROR, reply->error)
                                       : &SAYING(VALUE, reply->output));
    question_close(question, NULL);
}

static void apply_setting(struct errand *errand, struct member *member) {
    gdb_type(member_gdb(member), set, question_new(errand, member), 0, 0,
             errand->order->commands[0]);
}

static void abandon(UNUSED struct errand *errand, struct member *member) {
    shard_abandon(member->shard);
}

static const struct duty {
    void (*perform)(struct errand *errand, struct member *member);
    size_t commands; /* at least */
    bool needs_stop;
    bool once_for_each_gdb;
} duties[] = {
    [GROUP__ORDER__KIND__LEAVE] = {leave},
    [GROUP__ORDER__KIND__RESUME] = {resume},
    [GROUP__ORDER__KIND__INTERRUPT] = {interrupt},
    [GROUP__ORDER__KIND__ABANDON] = {abandon, .once_for_each_gdb = true},
    [GROUP__ORDER__KIND__POINT] = {point_place, .commands = 1},
    [GROUP__ORDER__KIND__DELETE] = {point_amend},
    [GROUP__ORDER__KIND__ENABLE] = {point_amend},
    [GROUP__ORDER__KIND__DISABLE] = {point_amend},
    [GROUP__ORDER__KIND__CONDITION] = {point_amend, .commands = 2, .needs_stop = true},
    [GROUP__ORDER__KIND__IGNORE] = {point_amend, .commands = 2, .needs_stop = true},
    [GROUP__ORDER__KIND__PRINT] = {ask_print, .commands = 2, .needs_stop = true},
    [GROUP__ORDER__KIND__FUNCTIONS] = {ask_functions, .commands = 1, .needs_stop = true},
    [GROUP__ORDER__KIND__SETTING] = {apply_setting, .commands = 1, .once_for_each_gdb = true},
    [GROUP__ORDER__KIND__ASK] = {ask_command, .commands = 1, .needs_stop = true},
    [GROUP__ORDER__KIND__SUMMARY] = {ask_command, .commands = 1, .needs_stop = true},
    [GROUP__ORDER__KIND__FLAWS] = {ask_command, .commands = 1, .needs_stop = true},
    [GROUP__ORDER__KIND__SKETCH] = {ask_command, .commands = 1, .needs_stop = true},
    [GROUP__ORDER__KIND__SEEK] = {inspect_seek, .commands = 1, .needs_stop = true},
    [GROUP__ORDER__KIND__LOCALS] = {inspect_locals, .needs_stop = true},
    [GROUP__ORDER__KIND__THREADS] = {inspect_stacks, .needs_stop = true},
    [GROUP__ORDER__KIND__STACKS] = {inspect_stacks, .needs_stop = true},
    [GROUP__ORDER__KIND__NAME] = {inspect_name, .commands = 1, .needs_stop = true},
    [GROUP__ORDER__KIND__THREAD] = {inspect_select, .needs_stop = true},
    [GROUP__ORDER__KIND__FRAME] = {inspect_select, .needs_stop = true},
    [GROUP__ORDER__KIND__CLIMB] = {inspect_select, .needs_stop = true},
};

static void perform(struct errand *errand, const struct duty *duty, struct shard *shard) {
    bool is_first = true;
    SHARD_EACH (member, shard) {
        if (!is_ordered(errand, member))
            continue;
        if (duty->needs_stop && member->phase != PHASE_STOPPED) {
            errand_answer(errand, member, &SAYING(ERROR, "is running"));
            continue;
        }
        stride_hear_order(member, errand->order);
        if (is_first && duty->commands > 0)
            gdb_hush(&shard->gdb);
        if (is_first || !duty->once_for_each_gdb)
            duty->perform(errand, member);
        is_first = false;
    }
}

void errand_begin(struct marshal *marshal, Group__Order *order) {
    struct errand *errand = NEW(struct errand);
    *errand = (struct errand){.marshal = marshal, .order = order, .holds = 1};
    idset_from_wire(&errand->ids, order->ids, NULL);
    const struct duty *duty = &duties[order->kind];
    if (order->kind == GROUP__ORDER__KIND__JOIN) {
        while (!idset_is_empty(&errand->ids))
            member_claim(marshal, idset_take(&errand->ids));
    } else if (order->n_commands >= duty->commands) {
        LIST_EACH (shard, &marshal->shards, struct shard, in_marshal)
            perform(errand, duty, shard);
    }
    errand_drop(errand);
}
