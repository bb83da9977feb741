/* Commands whose work is another program's. This process becomes that one, so that whoever started
 * it signals and waits for the real thing, and `halter` itself links little. */
#pragma once

#include "client/cli/words.h"

/* The first of the words names a program in libexec. It returns only if that cannot be run, with
 * the words freed, and an exit status. */
int handover(struct buffer *words);
