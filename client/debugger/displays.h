/* Expressions that are shown whenever their tasks stop. */
#pragma once

#include "client/debugger/verbs.h"

verb_handler displays_add, displays_remove;

/* For the course's tasks, which have just stopped. */
void displays_show(struct engine *engine);

/* `verb` is "delete", "enable" or "disable". */
bool displays_amend(struct engine *engine, const char *verb, const char *numbers);
bool displays_list(struct engine *engine);
void displays_free(struct engine *engine);
