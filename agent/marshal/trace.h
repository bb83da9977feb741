/* What tracepoints and dprintfs record, without stopping their tasks. */
#pragma once

#include "agent/marshal/point.h"

/* Has a point that gdb has just made record its expressions. */
void trace_arm(struct point *point);

/* Takes what gdb has just printed. A pass that is whole becomes news, and leaves the console. */
void trace_hear_console(struct shard *shard, const char *text);
