/* Commands that run tasks, and part with them. */
#pragma once

#include "client/debugger/verbs.h"

verb_handler control_resume, control_interrupt, control_wait, control_leave, control_solo,
    control_quit;

/* Those of them that are stopped. */
void control_run(struct engine *engine, const char *command, const struct idset *ids);
