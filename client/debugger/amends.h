/* Commands that change points. */
#pragma once

#include "client/debugger/points.h"

verb_handler amends_switch, amends_clear, amends_condition, amends_ignore, amends_commands;

/* Adds those of "1 3-5" to a set, which it frees if it fails. */
bool amends_parse_numbers(struct engine *engine, const char *words, struct idset *numbers);

/* Has the course's tasks pass the points that they are at, this many times. */
void amends_ignore_current(struct engine *engine, uint64_t count);

/* `kind` is CONDITION or IGNORE. */
void amends_tune(struct engine *engine, const struct point *point, Group__Order__Kind kind,
                 const char *words, const struct idset *ids);
