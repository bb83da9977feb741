#include "agent/marshal/inspect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/marshal/ask.h"
#include "agent/marshal/backtrace.h"
#include "agent/marshal/errand.h"
#include "agent/marshal/place.h"
#include "agent/marshal/question.h"
#include "agent/marshal/shard.h"
#include "common/memory.h"

static struct question *about_thread(struct errand *errand, struct member *member,
                                     const struct thread *thread) {
    struct question *question = question_new(errand, member);
    question->thread = thread->number;
    return question;
}

static void close_for_thread(struct question *question, Group__Saying saying) {
    char *subject = question->thread ? must_format("thread %u", question->thread) : NULL;
    saying.subject = subject;
    question_close(question, &saying);
    free(subject);
}

static void list_from(struct question *question, int first, int count) {
    gdb_ask(member_gdb(question->member), question->sequel, question,
            "-stack-list-frames --thread %u %d %d", question->gdb_thread, first, first + count - 1);
}

/* One fewer than the most, which would mean that there are more outside them. */
static void list_outermost(void *context, const struct reply *reply) {
    struct question *question = context;
    if (!question_check(question, reply))
        return;
    int count = -MAX(question->errand->order->number, 1 - BACKTRACE_FRAMES);
    list_from(question, MAX(0, (int)mi_number(reply->results, "depth") - count), count);
}

static void list_frames(struct question *question, gdb_callback *callback, unsigned thread) {
    const Group__Order *order = question->errand->order;
    bool has_count =
        order->kind == GROUP__ORDER__KIND__STACKS || order->kind == GROUP__ORDER__KIND__LOCALS;
    question->sequel = callback;
    question->gdb_thread = thread;
    if (has_count && order->number < 0)
        gdb_ask(member_gdb(question->member), list_outermost, question,
                "-stack-info-depth --thread %u", thread);
    else
        list_from(question, 0,
                  has_count && order->number ? MIN(order->number, BACKTRACE_FRAMES)
                                             : BACKTRACE_FRAMES);
}

/* ---- Variables */

static void listed_scopes(void *context, const struct reply *reply) {
    struct question *question = context;
    if (!question_check(question, reply))
        return;
    const struct mi_value *frames = mi_find(reply->results, "stack");
    unsigned first = (unsigned)mi_number(mi_first(frames), "level");
    struct backtrace backtrace;
    backtrace_read(&backtrace, frames, question->member->pid);
    for (unsigned level = 0; level < backtrace.stack.n_frames; level++) {
        Group__Place *place = backtrace_place_own(&backtrace, level);
        if (place)
            ask_variables(question->errand, question->member, first + level, place);
    }
    backtrace_free(&backtrace);
    question_close(question, NULL);
}

void inspect_locals(struct errand *errand, struct member *member) {
    if (errand->order->everywhere)
        list_frames(question_new(errand, member), listed_scopes, member->thread);
    else
        ask_variables(errand, member, member->frame, NULL);
}

/* ---- Threads and stacks */

static bool is_selected(const struct question *question) {
    const struct thread *selected = member_find_thread(question->member, question->member->thread);
    return selected && selected->number == question->thread;
}

static void describe_thread(struct question *question, const struct mi_value *frame) {
    const struct thread *thread = member_find_thread(question->member, question->gdb_thread);
    const char *state = is_selected(question) ? "selected" : "";
    char *text = thread && *thread->name
                     ? must_format("\"%s\"%s%s", thread->name, *state ? ", " : "", state)
                     : must_copy(state);
    Group__Saying saying = SAYING(VALUE, text);
    saying.place = question->place = place_new(frame, false);
    close_for_thread(question, saying);
    free(text);
}

static void listed_stack(void *context, const struct reply *reply) {
    struct question *question = context;
    struct errand *errand = question->errand;
    if (!question_check(question, reply))
        return;
    const struct mi_value *frames = mi_find(reply->results, "stack");
    struct backtrace backtrace;
    backtrace_read(&backtrace, frames, question->member->pid);
    const struct mi_value *own = backtrace_find_own(&backtrace, &(unsigned){0});
    if (errand->order->kind == GROUP__ORDER__KIND__THREADS) {
        describe_thread(question, own ?: mi_first(frames));
    } else {
        if (own || is_selected(question) || errand->order->everywhere)
            MUST(stacktree_add(&errand->tree, &backtrace.diagnosis, &backtrace.stack,
                               question->member->position));
        question_close(question, NULL);
    }
    backtrace_free(&backtrace);
}

void inspect_stacks(struct errand *errand, struct member *member) {
    MEMBER_EACH_THREAD (thread, member)
        list_frames(about_thread(errand, member, thread), listed_stack, thread->id);
}

void inspect_name(struct errand *errand, struct member *member) {
    struct thread *thread = member_find_thread(member, member->thread);
    if (thread)
        snprintf(thread->name, sizeof thread->name, "%s", errand->order->commands[0]);
}

/* ---- Selecting */

static void select_frame(struct question *question, const struct mi_value *frame) {
    question->member->frame = (unsigned)mi_number(frame, "level");
    char *text = must_format("#%u", question->member->frame);
    Group__Saying saying = SAYING(VALUE, text);
    saying.place = question->place = place_new(frame, true);
    close_for_thread(question, saying);
    free(text);
}

static void found_frame(void *context, const struct reply *reply) {
    if (reply->error && strstr(reply->error, "Invalid frame"))
        question_close(context, &SAYING(ERROR, "There is no such frame."));
    else if (question_check(context, reply))
        select_frame(context, mi_find(reply->results, "frame"));
}

static void found_thread(void *context, const struct reply *reply) {
    struct question *question = context;
    if (!question_check(question, reply))
        return;
    const struct mi_value *frames = mi_find(reply->results, "stack");
    struct backtrace backtrace;
    backtrace_read(&backtrace, frames, question->member->pid);
    select_frame(question, backtrace_find_own(&backtrace, &(unsigned){0}) ?: mi_first(frames));
    backtrace_free(&backtrace);
}

static void select_thread(struct errand *errand, struct member *member, unsigned number) {
    MEMBER_EACH_THREAD (thread, member) {
        if (number ? thread->number == number : thread->id == member->thread) {
            member->thread = thread->id;
            list_frames(about_thread(errand, member, thread), found_thread, thread->id);
            return;
        }
    }
    errand_answer(errand, member, &SAYING(ERROR, "There is no such thread."));
}

static void find_frame(struct question *question, int64_t level) {
    gdb_ask(member_gdb(question->member), found_frame, question,
            "-stack-info-frame --thread %u --frame %u", question->member->thread, (unsigned)level);
}

/* As in gdb, `up` and `down` go as far as they can, and fail only if that is nowhere. */
static void climb(void *context, const struct reply *reply) {
    struct question *question = context;
    if (!question_check(question, reply))
        return;
    int64_t from = question->member->frame;
    int64_t count = question->errand->order->number;
    int64_t outermost = (int64_t)mi_number(reply->results, "depth") - 1;
    int64_t level = MAX(0, MIN(from + count, outermost));
    if (count != 0 && level == from)
        question_close(question, &SAYING(ERROR, "There is no such frame."));
    else
        find_frame(question, level);
}

void inspect_select(struct errand *errand, struct member *member) {
    const Group__Order *order = errand->order;
    if (order->kind == GROUP__ORDER__KIND__THREAD)
        select_thread(errand, member, (unsigned)order->number);
    else if (order->kind == GROUP__ORDER__KIND__FRAME)
        find_frame(question_new(errand, member), order->number);
    else
        gdb_ask(member_gdb(member), climb, question_new(errand, member),
                "-stack-info-depth --thread %u %d", member->thread,
                (int)MIN((int64_t)member->frame + MAX(0, order->number) + 1, INT32_MAX));
}

static const struct mi_value *find_sought(const Group__Order *order,
                                          const struct mi_value *frames) {
    MI_EACH (frame, frames)
        if (mi_is(frame, order->number ? "fullname" : "func", order->commands[0]) &&
            (!order->number || mi_number(frame, "line") == (uint64_t)order->number))
            return frame;
    return NULL;
}

/* The selected thread comes first, as number 0, and then each in turn. */
static void sought(void *context, const struct reply *reply) {
    struct question *question = context;
    struct member *member = question->member;
    if (!question_check(question, reply))
        return;
    const struct mi_value *frame =
        find_sought(question->errand->order, mi_find(reply->results, "stack"));
    MEMBER_EACH_THREAD (thread, member) {
        if (frame && thread->number == question->thread)
            member->thread = thread->id;
        if (!frame && thread->number > question->thread) {
            question->thread = thread->number;
            list_frames(question, sought, thread->id);
            return;
        }
    }
    question->thread = frame ? question->thread : 0;
    if (frame)
        select_frame(question, frame);
    else
        question_close(question, &SAYING(ERROR, "There is no such frame."));
}

void inspect_seek(struct errand *errand, struct member *member) {
    list_frames(question_new(errand, member), sought, member->thread);
}
