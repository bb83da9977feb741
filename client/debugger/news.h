/* What tasks do unasked: they stop, leave and pass tracepoints. That is kept for a moment, to be
 * merged. */
#pragma once

#include "client/debugger/engine.h"

/* Shows what is due, and returns when more will be. */
int64_t news_tend(struct engine *engine, int64_t now);

/* They have stopped or left, and no commands will resume them. */
void news_settle(struct engine *engine, const struct idset *ids, bool is_stop);

/* Shows what news there is. */
void news_publish(struct engine *engine);

void news_hear(struct engine *engine, const Group__Saying *saying, const struct idset *ids);
