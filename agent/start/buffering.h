/* --line-buffered: each language's runtime is asked, in its own way, not to sit on what is printed.
 * A terminal would do that too, but programs change what they write for one. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/* `environment` is a task's own argz. */
bool buffering_by_line(struct buffer *environment, struct error *error);
