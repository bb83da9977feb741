#include "client/debugger/tables.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/ledger.h"
#include "client/debugger/leg.h"
#include "client/debugger/state.h"
#include "common/memory.h"
#include "proto/group/value.h"
#include "proto/model/bytes.h"

enum {
    MOST_DIFFERENCES = 10,
};

static bool ask_for_whole(struct engine *engine, Group__Order order, const char *expression,
                          course_step *conclude) {
    if (*expression == '/')
        return events_fail(engine, "Only `print` takes a format.");
    char *command = must_format("with print elements unlimited -- with print repeats unlimited -- "
                                "with print pretty off -- with print array-indexes off -- "
                                "with print max-depth unlimited -- "
                                "output %s",
                                expression);
    order.n_commands = 1;
    order.commands = &command;
    course_ask(engine, order, conclude);
    free(command);
    return true;
}

/* Shows the replies that are errors, and fills `values` with the others. */
static size_t sift(struct engine *engine, struct buffer *values) {
    const struct answers *replies = &engine->course.replies;
    for (size_t i = 0; i < answers_count(replies); i++) {
        const struct answer *answer = answers_items(replies)[i];
        MUST(answer->saying->kind == GROUP__SAYING__KIND__ERROR ||
             buffer_append(values, (const void *)&answer, sizeof(void *)));
    }
    events_show_errors(engine);
    return BUFFER_COUNT(values, void *);
}

bool tables_digest(struct engine *engine, const struct verb *verb, char *words) {
    return ask_for_whole(engine, verb_is(verb, "nan") ? ORDER(FLAWS) : ORDER(SUMMARY), words,
                         events_show_replies);
}

bool tables_sketch(struct engine *engine, const char *expression, int32_t cells) {
    return ask_for_whole(engine, ORDER(SKETCH, .number = cells), expression, events_show_replies);
}

/* ---- compare */

struct element {
    uint64_t key; /* of its path */
    uint64_t first_value;
    size_t sightings;
    bool differs;
    bool is_shown;
    struct list_node in_comparison;
};

struct comparison {
    struct list elements;
    struct index by_key;
    struct buffer path;
    const struct answer *answer; /* that is being walked */
    struct answers differences;
};

/* Each process has addresses of its own, so all that tells pointers apart is what they lead to. */
static char *comparable(struct text leaf) {
    const char *address = memmem(leaf.at, leaf.size, "0x", 2);
    bool is_pointer = address && (address == leaf.at || (*leaf.at == '(' && address[-1] == ' '));
    struct text rest = {address, is_pointer ? (size_t)(leaf.at + leaf.size - address) : 0};
    if (!is_pointer || text_is(text_take_field(&rest, ' '), "0x0"))
        return must_format("%.*s", (int)leaf.size, leaf.at);
    return must_format("%.*s", rest.size ? (int)rest.size : -1, rest.size ? rest.at : "not null");
}

static struct element *obtain(struct comparison *comparison, const struct value_step *step) {
    comparison->path.size = 0;
    value_append_path(step, &comparison->path);
    uint64_t key = bytes_hash(BYTES_FIRST_HASH, bytes_of_text((char *)comparison->path.data));
    struct element *element = INDEX_FIND(&comparison->by_key, key, struct element, key);
    if (!element) {
        element = NEW(struct element);
        element->key = key;
        MUST(index_add(&comparison->by_key, &element->key));
        list_append(&comparison->elements, &element->in_comparison);
    }
    return element;
}

static void sight(void *context, const struct value_step *step, struct text leaf) {
    struct element *element = obtain(context, step);
    char *text = comparable(leaf);
    uint64_t value = bytes_hash(BYTES_FIRST_HASH, bytes_of_text(text));
    free(text);
    if (element->sightings++ == 0)
        element->first_value = value;
    element->differs |= value != element->first_value;
}

static void collect(void *context, const struct value_step *step, struct text leaf) {
    struct comparison *comparison = context;
    if (!obtain(comparison, step)->is_shown)
        return;
    Group__Saying saying = SAYING(VALUE, comparable(leaf));
    saying.subject = step ? (char *)comparison->path.data : NULL;
    answers_add(&comparison->differences, &saying, &comparison->answer->ids);
    free(saying.text);
}

static void walk_all(struct comparison *comparison, const struct buffer *values,
                     value_visitor *visit) {
    for (size_t i = 0; i < BUFFER_COUNT(values, void *); i++) {
        comparison->answer = BUFFER_ITEMS(values, const struct answer *)[i];
        value_walk(comparison->answer->saying->text, visit, comparison);
    }
}

static void compare(struct engine *engine) {
    struct buffer values = {0};
    struct comparison comparison = {0};
    size_t count = sift(engine, &values);
    size_t differing = 0;
    walk_all(&comparison, &values, sight);
    LIST_EACH (element, &comparison.elements, struct element, in_comparison)
        if (element->differs || element->sightings != count)
            element->is_shown = ++differing <= MOST_DIFFERENCES;
    walk_all(&comparison, &values, collect);
    events_show(engine, &comparison.differences);
    size_t total = comparison.elements.count;
    if (count > 0 && differing == 0)
        events_note(engine, "It is the same in every task that has it.");
    else if (total > 1)
        events_note(engine, "%zu of %zu elements %s%s", differing, total,
                    differing == 1 ? "differs" : "differ",
                    differing > MOST_DIFFERENCES ? ", and those are the first." : ".");
    index_clear(&comparison.by_key);
    LIST_EACH (element, &comparison.elements, struct element, in_comparison)
        free(element);
    answers_free(&comparison.differences);
    buffer_free(&comparison.path);
    buffer_free(&values);
}

bool tables_compare(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    return ask_for_whole(engine, ORDER(ASK), words, compare);
}

/* ---- save */

struct sheet {
    struct buffer text;
    struct buffer path;
    uint32_t task;
    size_t index;
    size_t rows;
};

/* A spreadsheet would take some text for a formula. */
static void add_text(struct buffer *sheet, struct text cell) {
    MUST(buffer_format(sheet, "\"%s", cell.size && strchr("=+-@\t\r", *cell.at) ? "'" : ""));
    for (size_t i = 0; i < cell.size; i++)
        MUST(buffer_append(sheet, &cell.at[i], 1) &&
             (cell.at[i] != '"' || buffer_append(sheet, "\"", 1)));
    MUST(buffer_format(sheet, "\""));
}

static void add_row(void *context, const struct value_step *step, struct text leaf) {
    struct sheet *sheet = context;
    sheet->rows++;
    sheet->path.size = 0;
    value_append_path(step, &sheet->path);
    MUST(buffer_format(&sheet->text, "%u,%zu,", sheet->task, sheet->index++));
    add_text(&sheet->text, text_in(&sheet->path));
    MUST(buffer_format(&sheet->text, ","));
    if (value_as_number(leaf, &(double){0})) {
        struct text digits = text_take_field(&leaf, ' ');
        digits = text_take_field(&digits, '(');
        MUST(buffer_append(&sheet->text, digits.at, digits.size));
    } else {
        add_text(&sheet->text, leaf);
    }
    MUST(buffer_format(&sheet->text, "\n"));
}

static void save(struct engine *engine) {
    struct buffer values = {0};
    struct sheet sheet = {0};
    size_t count = sift(engine, &values);
    MUST(buffer_format(&sheet.text, "task,index,element,value\n"));
    IDS_EACH (task, &engine->course.ids) {
        for (size_t i = 0; i < count; i++) {
            const struct answer *answer = BUFFER_ITEMS(&values, const struct answer *)[i];
            sheet.task = task;
            sheet.index = 0;
            if (idset_contains(&answer->ids, task))
                value_walk(answer->saying->text, add_row, &sheet);
        }
    }
    if (count > 0)
        events_emit(engine,
                    (struct event){EVENT_FILE, .text = engine->course.argument, .noun = "row",
                                   .count = sheet.rows, .contents = &sheet.text});
    buffer_free(&sheet.text);
    buffer_free(&sheet.path);
    buffer_free(&values);
}

bool tables_save(struct engine *engine, const struct verb *verb, char *words) {
    engine->course.argument = must_copy(words_take(&words));
    if (*words && word_abbreviates(engine->course.argument, "breakpoints", strlen("break")))
        return ledger_save(engine, words);
    return *words ? ask_for_whole(engine, ORDER(ASK), words, save) : verb_misused(engine, verb);
}
