/* Commands that change each gdb, rather than each task. */
#pragma once

#include "client/debugger/verbs.h"

verb_handler settings_set, settings_change;

/* Runs it once in each gdb, now and to come. */
bool settings_apply(struct engine *engine, const char *command);
