/* Showing values.
 *
 * gdb shows only the start of a long value, so two answers that read the same need not be equal.
 * Where tasks share such an answer they are asked again, for a hash of the whole. */
#pragma once

#include "client/debugger/course.h"
#include "client/debugger/verbs.h"

verb_handler values_print;

/* Asks the course's tasks, and asks again more closely where the answers only look equal. */
bool values_ask(struct engine *engine, course_query *query);

/* The conclusion of that, for another that takes its place to end with. */
course_step values_conclude;

/* Of the "/x" or "-pretty --" that the words of a `print` start with. */
size_t values_measure_flags(const char *words);
