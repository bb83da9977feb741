/* What gdb leaves out of a long value, as a hash by which tasks can be compared.
 *
 * gdb can print the whole of any value, but takes seconds for a million numbers. So an array of
 * those is hashed as bytes, which gdb writes to a file in memory. */
#pragma once

#include "agent/marshal/question.h"

gdb_callback rest_printed;

/* Answers with a value that gdb has printed; and with a hash of the whole, if its order says so. */
void rest_close(struct question *question, const char *printed);
