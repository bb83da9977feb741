/* Which of a task's processes its user means by "the program". */
#pragma once

#include <sys/types.h>

/* The first process, if it has symbols and is no wrapper. Otherwise the likeliest in the keeper's
 * tree: no wrapper, then with symbols, then the one that has worked most. */
pid_t principal_find(pid_t first);
