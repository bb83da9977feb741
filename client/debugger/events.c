#include "client/debugger/events.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/debugger/ids.h"
#include "client/debugger/script.h"
#include "client/debugger/state.h"
#include "client/lib/stacks.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

void events_emit(struct engine *engine, struct event event) {
    event.is_aside = engine->course.is_aside;
    event.is_piped = script_is_piping(engine);
    engine->listener(engine->context, &event);
}

__attribute__((format(printf, 3, 0))) static void
emit_text(struct engine *engine, enum event_kind kind, const char *format, va_list arguments) {
    char *text;
    MUST(vasprintf(&text, format, arguments) >= 0);
    events_emit(engine, (struct event){kind, .text = text});
    free(text);
}

void events_note(struct engine *engine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit_text(engine, EVENT_NOTE, format, arguments);
    va_end(arguments);
}

void events_note_lines(struct engine *engine, const char *indent, struct text lines) {
    while (lines.size > 0) {
        struct text line = text_take_field(&lines, '\n');
        events_note(engine, "%s%.*s", indent, (int)line.size, line.at);
    }
}

bool events_fail(struct engine *engine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit_text(engine, EVENT_ERROR, format, arguments);
    va_end(arguments);
    engine->course.has_failed = true;
    return false;
}

/* An answer, and where it belongs among the others. */
struct filed {
    const struct answer *answer;
    uint64_t topic;
    uint64_t rank; /* of that */
};

static int by_rank(const void *left, const void *right) {
    const struct filed *a = left;
    const struct filed *b = right;
    uint32_t first = ids_first(&a->answer->ids);
    uint32_t second = ids_first(&b->answer->ids);
    return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : ASCENDING(first, second);
}

/* A variable is another one in another frame, and a thread is the same wherever it is. */
static uint64_t topic_of(const Group__Saying *saying) {
    const char *subject = saying->subject ?: "";
    uint64_t topic = bytes_hash(BYTES_FIRST_HASH, bytes_of_text(subject));
    if (saying->place && *subject && !strchr(subject, ' '))
        topic = bytes_hash_number(bytes_hash(topic, bytes_of_text(saying->place->function)),
                                  (uint64_t)saying->place->turn << 32 | saying->place->line);
    return topic;
}

/* Replies keep the order in which their topics came up. News is put in the order of its kinds, and
 * passes of tracepoints in that of their counts. An answer without tasks only holds a place. */
static struct filed *file(const struct answers *answers, bool is_news, size_t *count) {
    struct filed *filed = must_allocate(answers_count(answers), sizeof *filed);
    struct index firsts = {0};
    for (size_t i = 0; i < answers_count(answers); i++) {
        const struct answer *answer = answers_items(answers)[i];
        const Group__Saying *saying = answer->saying;
        filed[i] = (struct filed){answer, topic_of(saying), i};
        const struct filed *first = INDEX_FIND(&firsts, filed[i].topic, struct filed, topic);
        if (is_news)
            filed[i].rank = saying->has_hit ? saying->hit << 16 | saying->point : saying->kind;
        else if (first)
            filed[i].rank = first->rank;
        else
            MUST(index_add(&firsts, &filed[i].topic));
    }
    index_clear(&firsts);
    *count = 0;
    for (size_t i = 0; i < answers_count(answers); i++)
        if (!idset_is_empty(&filed[i].answer->ids))
            filed[(*count)++] = filed[i];
    qsort(filed, *count, sizeof *filed, by_rank);
    return filed;
}

static void show(struct engine *engine, const struct answers *answers, enum event_kind kind) {
    size_t total;
    struct filed *filed = file(answers, kind == EVENT_NEWS, &total);
    const struct answer **sorted = (const struct answer **)must_allocate(total, sizeof(void *));
    for (size_t first = 0, count; first < total; first += count) {
        for (count = 0; first + count < total && filed[first + count].rank == filed[first].rank;
             count++)
            sorted[count] = filed[first + count].answer;
        struct spread spread = {0};
        bool varies = kind == EVENT_ANSWERS && spread_measure(&spread, sorted, count);
        events_emit(engine, (struct event){kind, .answers = sorted, .count = count,
                                           .spread = varies ? &spread : NULL});
        idset_free(&spread.outliers);
    }
    free((void *)sorted);
    free(filed);
}

void events_show(struct engine *engine, const struct answers *answers) {
    show(engine, answers, EVENT_ANSWERS);
}

void events_show_news(struct engine *engine, const struct answers *news) {
    show(engine, news, EVENT_NEWS);
}

void events_show_errors(struct engine *engine) {
    struct course *course = &engine->course;
    struct answers errors = {0};
    for (size_t i = 0; i < answers_count(&course->replies); i++) {
        const struct answer *answer = answers_items(&course->replies)[i];
        if (answer->saying->kind == GROUP__SAYING__KIND__ERROR) {
            answers_add(&errors, answer->saying, &answer->ids);
            ids_remove(&course->ids, &answer->ids);
        }
    }
    events_show(engine, &errors);
    answers_free(&errors);
}

void events_show_replies(struct engine *engine) {
    halter_stacks *stacks = engine->course.stacks;
    if (stacks) {
        stacks_conclude(stacks);
        MUST(!stacks->pool.failed);
        events_emit(engine, (struct event){EVENT_STACKS, .stacks = stacks});
    }
    events_show(engine, &engine->course.replies);
}
