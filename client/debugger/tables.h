/* Commands that take values apart into their elements. */
#pragma once

#include "client/debugger/verbs.h"

verb_handler tables_digest, tables_compare, tables_save;

bool tables_sketch(struct engine *engine, const char *expression, int32_t cells);
