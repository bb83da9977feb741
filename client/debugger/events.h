/* What the listener is told: notes, errors, and answers put in order. */
#pragma once

#include "client/debugger/course.h"

void events_emit(struct engine *engine, struct event event);
void events_note(struct engine *engine, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A note for each line. */
void events_note_lines(struct engine *engine, const char *indent, struct text lines);

/* Returns false. */
bool events_fail(struct engine *engine, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Emits an event for each thing that the answers are about. */
void events_show(struct engine *engine, const struct answers *answers);
void events_show_news(struct engine *engine, const struct answers *news);

/* The usual conclusion. */
course_step events_show_replies;

/* Shows the replies that are errors, and takes their tasks out of the course. */
void events_show_errors(struct engine *engine);
