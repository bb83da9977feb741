/* gdb's list of a thread's frames, in the form in which the rest of Halter has stacks. */
#pragma once

#include "agent/keeper/maps.h"
#include "agent/marshal/place.h"
#include "proto/model/outline.h"

/* It points into the list. */
struct backtrace {
    Wire__Diagnosis diagnosis;
    Wire__Stack stack;
    struct outline outline;
    struct maps maps;
    struct buffer name;
    struct backtrace_level *levels;
};

/* How many frames to ask gdb for. */
#define BACKTRACE_FRAMES 256

void backtrace_read(struct backtrace *backtrace, const struct mi_value *frames, pid_t pid);

/* The first frame from *level outwards that is the program's own and has a source line, or NULL. A
 * recursion counts once. */
const struct mi_value *backtrace_find_own(const struct backtrace *backtrace, unsigned *level);

/* For place_free, if that frame is such a one, in any turn of a recursion; or else NULL. */
Group__Place *backtrace_place_own(const struct backtrace *backtrace, unsigned level);

void backtrace_free(struct backtrace *backtrace);
