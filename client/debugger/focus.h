/* Commands about which tasks there are, and which are meant. */
#pragma once

#include "client/debugger/course.h"
#include "client/debugger/verbs.h"

verb_handler focus_choose, focus_once, focus_name_group, focus_attach;

/* Asks the course's tasks. The conclusion can then learn in which it holds, for idset_free. */
bool focus_ask_whether(struct engine *engine, const char *condition, course_step *conclude);
struct idset focus_take_holders(struct engine *engine);

bool focus_list(struct engine *engine);
void focus_free(struct engine *engine);
