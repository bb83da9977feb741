#include "agent/marshal/ask.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "agent/marshal/digest.h"
#include "agent/marshal/place.h"
#include "agent/marshal/question.h"
#include "agent/marshal/rest.h"
#include "agent/marshal/shard.h"
#include "agent/marshal/sketch.h"
#include "common/memory.h"
#include "proto/group/value.h"

/* gdb keeps all that it has printed. A larger value is remembered by its expression. */
#define LARGEST_KEPT "65536"

static gdb_callback answered, printed, printed_large;

bool ask_is_in_hand(const struct gdb *gdb) {
    return gdb_working_for(gdb, answered) || gdb_working_for(gdb, printed) ||
           gdb_working_for(gdb, printed_large) || gdb_working_for(gdb, rest_printed);
}

static struct question *in_frame(struct errand *errand, struct member *member, unsigned frame) {
    struct question *question = question_new(errand, member);
    question->gdb_thread = member->thread;
    question->frame = frame;
    return question;
}

/* The history is left alone by an order that only takes a closer look at its latest value. */
static void close_with_output(struct question *question, const char *output) {
    char *text = must_copy(output);
    dollars_take_numbers(&question->member->dollars, text, !question->errand->order->reach);
    rest_close(question, text);
    free(text);
}

/* ---- gdb's own commands */

static void close_with_digest(struct question *question, const char *output) {
    const Group__Order *order = question->errand->order;
    char *value = value_without_referents(output);
    char *text = order->kind == GROUP__ORDER__KIND__SUMMARY ? digest_summary(value)
                 : order->kind == GROUP__ORDER__KIND__FLAWS
                     ? digest_flaws(value)
                     : sketch_draw(value, (size_t)order->number);
    question_answer(question,
                    text ? SAYING(VALUE, text)
                         : SAYING(ERROR, "It holds no numbers. For a pointer, write *P@COUNT."));
    free(text);
    free(value);
}

static void answered(void *context, const struct reply *reply) {
    struct question *question = context;
    bool is_digest = question->errand->order->kind != GROUP__ORDER__KIND__ASK;
    if (question_check(question, reply))
        (is_digest ? close_with_digest : close_with_output)(question, reply->output);
}

void ask_command(struct errand *errand, struct member *member) {
    const Group__Order *order = errand->order;
    MEMBER_EACH_THREAD (thread, member) {
        bool is_selected = thread->id == member->thread;
        bool is_meant = order->kind == GROUP__ORDER__KIND__ASK && order->number
                            ? thread->number == (unsigned)order->number
                            : is_selected || order->everywhere;
        if (!is_meant)
            continue;
        struct question *question = in_frame(errand, member, is_selected ? member->frame : 0);
        question->gdb_thread = thread->id;
        question->subject =
            order->everywhere ? must_format("thread %u", thread->number) : must_copy(order->title);
        for (size_t i = 0; i < order->n_commands; i++) {
            free(question->command);
            question->command = order->literal
                                    ? must_copy(order->commands[i])
                                    : dollars_translate(&member->dollars, order->commands[i]);
            question_type(question, i + 1 == order->n_commands ? answered : NULL,
                          must_copy(question->command));
        }
    }
}

/* ---- print */

/* Whether it may call or assign, and so must be worked out only once. */
static bool may_act(const char *expression) {
    for (const char *at = expression; (at = strchr(at, '(')); at++) {
        const char *before = at;
        while (before > expression && before[-1] == ' ')
            before--;
        if (before > expression && (isalnum((uint8_t)before[-1]) || strchr("_)]>", before[-1])))
            return true;
    }
    return strchr(expression, '=') || strstr(expression, "++") || strstr(expression, "--");
}

static const char *format_of(const Group__Order *order) {
    return *order->commands[0] == '/' ? order->commands[0] : "";
}

static char *expression_of(const struct question *question) {
    return dollars_translate(&question->member->dollars, question->errand->order->commands[1]);
}

static void printed_large(void *context, const struct reply *reply) {
    struct question *question = context;
    if (!question_check(question, reply))
        return;
    char *expression = expression_of(question);
    if (!question->errand->order->reach)
        dollars_remember(&question->member->dollars, must_format("(%s)", expression));
    free(expression);
    rest_close(question, reply->output);
}

static void printed(void *context, const struct reply *reply) {
    struct question *question = context;
    bool is_large = strstr(reply->error ?: reply->output, "more than max-value-size");
    if (is_large && question->command && question->member->phase != PHASE_GONE)
        question_type(question, printed_large, must_copy(question->command));
    else if (question_check(question, reply))
        close_with_output(question, reply->output);
}

void ask_print(struct errand *errand, struct member *member) {
    const Group__Order *order = errand->order;
    struct question *question = in_frame(errand, member, member->frame);
    char *expression = expression_of(question);
    bool may_repeat = !may_act(order->commands[1]);
    bool is_limited = may_repeat && *order->commands[0] != '-';
    if (may_repeat)
        question->command = must_format("output %s %s", format_of(order), expression);
    question_type(question, printed,
                  must_format("%sprint %s %s",
                              is_limited ? "with max-value-size " LARGEST_KEPT " -- " : "",
                              order->commands[0], expression));
    free(expression);
}

/* ---- Variables */

/* Variables are merged by name and place, so two that share both need telling apart. gdb lists
 * the innermost block's first. For free(). */
static char *name_variable(const struct mi_value *variables, const struct mi_value *variable) {
    const char *name = mi_text(variable, "name") ?: "";
    struct buffer words = {0};
    MUST(buffer_format(&words, "%s", name));
    MI_EACH (inner, variables) {
        if (inner == variable)
            break;
        MUST(!mi_is(inner, "name", name) || buffer_format(&words, "(outer)"));
    }
    return (char *)words.data;
}

static void listed_variables(void *context, const struct reply *reply) {
    struct question *list = context;
    if (!question_check(list, reply))
        return;
    const struct mi_value *variables = mi_find(reply->results, "variables");
    MI_EACH (variable, variables) {
        struct question *question = in_frame(list->errand, list->member, list->frame);
        question->subject = name_variable(variables, variable);
        question->place = place_copy(list->place);
        if (mi_is(variable, "name", question->subject))
            question->command = must_format("output %s", question->subject);
        rest_close(question, mi_text(variable, "value") ?: "");
    }
    question_close(list, mi_first(variables) || list->place ? NULL : &SAYING(VALUE, "No locals."));
}

void ask_variables(struct errand *errand, struct member *member, unsigned frame,
                   Group__Place *place) {
    struct question *list = in_frame(errand, member, frame);
    list->place = place;
    gdb_ask(member_gdb(member), listed_variables, list,
            "-stack-list-variables --thread %u --frame %u --all-values", member->thread, frame);
}

/* ---- Functions */

static void listed_functions(void *context, const struct reply *reply) {
    if (!question_check(context, reply))
        return;
    const struct mi_value *symbols = mi_find(reply->results, "symbols");
    struct buffer lines = {0};
    MI_EACH (file, mi_find(symbols, "debug"))
        MI_EACH (symbol, mi_find(file, "symbols"))
            MUST(buffer_format(&lines, "'%s':'%s'\n", mi_text(file, "fullname") ?: "",
                               mi_text(symbol, "name") ?: ""));
    MI_EACH (symbol, mi_find(symbols, "nondebug"))
        if (!strchr(mi_text(symbol, "name") ?: "@", '@'))
            MUST(buffer_format(&lines, "'%s'\n", mi_text(symbol, "name")));
    question_close(context, &SAYING(VALUE, (char *)lines.data ?: ""));
    buffer_free(&lines);
}

void ask_functions(struct errand *errand, struct member *member) {
    struct buffer pattern = {0};
    mi_quote(&pattern, errand->order->commands[0]);
    gdb_ask(member_gdb(member), listed_functions, question_new(errand, member),
            "-symbol-info-functions --thread %u %s --name %s", member->thread,
            errand->order->everywhere ? "--include-nondebug" : "", (const char *)pattern.data);
    buffer_free(&pattern);
}
