/* The user's own commands, aliases and hooks. */
#pragma once

#include "client/debugger/verbs.h"

#define STOP_HOOK "hook-stop"

verb_handler macros_define, macros_document, macros_alias;

/* These say whether the user has a command of that name. */
bool macros_exist(const struct engine *engine, const char *name);
bool macros_call(struct engine *engine, const char *name, const char *words);
bool macros_explain(struct engine *engine, const char *name);

/* Whether the command of that name has hooks. If so, they come next, with the line between them. */
bool macros_call_hooks(struct engine *engine, const char *name, const char *line);

void macros_list(struct engine *engine);
void macros_complete(const struct engine *engine, const char *start, struct buffer *words);
void macros_free(struct engine *engine);
