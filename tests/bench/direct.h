/* Running a command with nothing in between, which is the least that any task farm can cost. */
#pragma once

#include <stddef.h>

/* Returns the size of the one short write that it printed. Exits unless it succeeds. */
size_t direct_run(const char *const command[], char *output, size_t capacity);
