/* What has become of each point, and what tasks that join are told of them. */
#pragma once

#include "client/debugger/course.h"

bool ledger_list(struct engine *engine);
bool ledger_save(struct engine *engine, const char *file);

void ledger_hear(struct engine *engine, const Group__Saying *saying, const struct idset *ids);
void ledger_hear_resumption(struct engine *engine, const struct idset *ids);

/* Those of the point that has been hit; or NULL. */
const char *ledger_commands_for(const struct engine *engine, const Group__Saying *saying);

/* Gives tasks that have just joined the points that are meant for them; and, once gdb has made
 * those, what has been changed about them. */
void ledger_brief(struct engine *engine, const struct idset *ids);
course_step ledger_finish_brief;
