#include <stdlib.h>
#include <string.h>

#include "client/cli/group/group.h"
#include "client/cli/show/diagnosis.h"
#include "client/cli/show/tree.h"
#include "client/debugger/ids.h"
#include "client/debugger/wording.h"
#include "client/pending/pending.h"
#include "common/memory.h"

enum {
    /* Of one thing's answers: for a person who has asked for it, and for one of many variables. */
    MOST_ON_TERMINAL = 16,
    MOST_IN_PASSING = 4,
    WIDEST_IDS = 60,
    TAB = 8,
};

static char *label(const struct idset *ids) {
    char *whole = ids_text(ids);
    char *shown = console_is_terminal(STDOUT_FILENO) ? text_ids(whole, WIDEST_IDS) : NULL;
    char *text = must_format("[%s]", shown ?: whole);
    free(shown);
    free(whole);
    return text;
}

/* Lines after the first are indented as far as its text. */
static void print_lines(enum colour colour, const char *heading, const char *text) {
    struct buffer line = {0};
    for (bool is_first = true;; is_first = false, text++) {
        line.size = 0;
        MUST(buffer_format(&line, "%s", ""));
        for (; *text && *text != '\n'; text++)
            MUST(*text == '\t' ? buffer_format(&line, "%*s", (int)(TAB - line.size % TAB), "")
                               : buffer_format(&line, "%c", *text));
        console_line(STDOUT_FILENO, colour, "%*s %s", (int)strlen(heading), is_first ? heading : "",
                     (const char *)line.data);
        if (!*text)
            break;
    }
    buffer_free(&line);
}

static enum colour colour_of(Group__Saying__Kind kind) {
    bool is_bad = kind == GROUP__SAYING__KIND__CRASHED || kind == GROUP__SAYING__KIND__DROPPED;
    bool is_amiss = kind == GROUP__SAYING__KIND__ERROR || kind == GROUP__SAYING__KIND__BALKED;
    return is_bad ? COLOUR_RED : is_amiss ? COLOUR_YELLOW : COLOUR_NONE;
}

static void print_answer(const struct answer *answer) {
    struct buffer text = {0};
    wording_append(&text, answer->saying);
    char *ids = label(&answer->ids);
    if (text.size > 0)
        print_lines(colour_of(answer->saying->kind), ids, (const char *)text.data);
    free(ids);
    buffer_free(&text);
}

static void print_spread(const struct spread *spread, const char *subject) {
    char *least = label(&spread->least->ids);
    char *greatest = label(&spread->greatest->ids);
    char *outliers = idset_is_empty(&spread->outliers) ? NULL : label(&spread->outliers);
    console_line(STDOUT_FILENO, COLOUR_CYAN, "  %s%smin %s %s, max %s %s%s%s  %s", subject ?: "",
                 subject ? ": " : "", spread->least->saying->text, least,
                 spread->greatest->saying->text, greatest, outliers ? ", outliers " : "",
                 outliers ?: "", spread->sparkline);
    free(least);
    free(greatest);
    free(outliers);
}

/* The variables of `backtrace full` come frame by frame. */
static void print_scope(const Group__Saying *saying) {
    static char last[256];
    struct buffer scope = {0};
    if (saying && saying->place && wording_is_variable(saying))
        wording_append_place(&scope, saying->place);
    const char *text = (const char *)scope.data ?: "";
    if (*text && strncmp(text, last, sizeof last - 1) != 0)
        console_line(STDOUT_FILENO, COLOUR_BOLD, "In %s:", text);
    snprintf(last, sizeof last, "%s", text);
    buffer_free(&scope);
}

static bool stands_out(const struct event *event, const struct answer *answer) {
    return !event->spread || answer->saying->kind == GROUP__SAYING__KIND__ERROR ||
           idset_contains(&event->spread->outliers, ids_first(&answer->ids));
}

static bool has_twins(const struct event *event) {
    for (size_t i = 1; i < event->count; i++)
        if (event->answers[i]->saying->has_rest &&
            strcmp(event->answers[i]->saying->text, event->answers[i - 1]->saying->text) == 0)
            return true;
    return false;
}

static void print_answers(const struct event *event) {
    const Group__Saying *first = event->answers[0]->saying;
    size_t most = wording_is_variable(first)           ? MOST_IN_PASSING
                  : console_is_terminal(STDOUT_FILENO) ? MOST_ON_TERMINAL
                                                       : SIZE_MAX;
    bool is_long = event->kind == EVENT_ANSWERS && event->count > most;
    struct idset omitted = {0};
    for (size_t i = 0, shown = 0; i < event->count; i++) {
        if (!is_long || (stands_out(event, event->answers[i]) && shown++ < most))
            print_answer(event->answers[i]);
        else
            ids_add(&omitted, &event->answers[i]->ids);
    }
    if (event->spread && (is_long || !wording_is_variable(first))) {
        print_spread(event->spread, wording_is_variable(first) ? first->subject : NULL);
    } else if (is_long) {
        char *ids = label(&omitted);
        console_line(STDOUT_FILENO, COLOUR_FAINT, "%s %s%s%zu more answers", ids,
                     first->subject ?: "", first->subject ? ": " : "", event->count - most);
        free(ids);
    }
    if (event->kind == EVENT_ANSWERS && has_twins(event))
        console_line(STDOUT_FILENO, COLOUR_CYAN,
                     "  They differ past what is shown; `compare` says where.");
    idset_free(&omitted);
}

static void print_message(void *has_any, const char *line, bool is_verdict) {
    *(bool *)has_any = true;
    console_line(STDOUT_FILENO, is_verdict ? COLOUR_RED : COLOUR_NONE, "%s", line);
}

static void print_messages(const json_t *messages) {
    bool has_any = false;
    pending_each_line(messages, print_message, &has_any);
    if (!has_any)
        console_line(STDOUT_FILENO, COLOUR_NONE, "Nothing is pending.");
}

void show_event(const struct event *event) {
    print_scope(event->answers ? event->answers[0]->saying : NULL);
    if (event->answers) {
        print_answers(event);
    } else if (event->kind == EVENT_STACKS) {
        tree_print(event->stacks);
    } else if (event->kind == EVENT_MESSAGES) {
        print_messages(event->messages);
    } else if (event->kind == EVENT_RUNNING) {
        char *ids = label(event->ids);
        print_lines(COLOUR_YELLOW, ids, "still running");
        free(ids);
    } else if (event->kind == EVENT_NOTE) {
        console_line(STDOUT_FILENO, COLOUR_NONE, "%s", event->text);
    } else if (event->kind == EVENT_ERROR) {
        console_line(STDERR_FILENO, COLOUR_NONE, "%s", event->text);
    }
}

void show_findings(const halter_groups *groups) {
    const halter_group *group;
    for (size_t i = 0; groups && (group = halter_groups_get(groups, i)); i++) {
        if (!group->diagnosis)
            continue;
        console_line(STDOUT_FILENO, COLOUR_BOLD, "[%s] %s: %s", group->tasks,
                     halter_state_name(group->state), diagnosis_kind_name(group->diagnosis->kind));
        diagnosis_print(group->diagnosis, STDOUT_FILENO, DIAGNOSIS_USUAL);
    }
}
