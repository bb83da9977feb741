/* Walking the stacks of one process, which the keeper is holding still. */
#pragma once

#include "agent/examiner/space.h"
#include "agent/examiner/trail.h"
#include "agent/keeper/watch/registers.h"

/* Keep it in place while it is open. */
struct unwinder {
    struct space space;
    Dwfl *modules;

    /* Where the walk under way begins, by DWARF's numbers. */
    uint64_t registers[DWARF_REGISTERS];
    bool knows_all; /* and not only the stack, instruction and frame pointers */
};

struct walk {
    size_t depth_limit;

    /* If a signal interrupted the thread at one of these, the trail starts there, and `landmark` is
     * its index. Otherwise that is -1. */
    const uint64_t *landmarks;
    size_t landmark_count;
    int landmark;

    struct trail trail;
};

void unwinder_open(struct unwinder *unwinder, pid_t thread, int memory);
void unwinder_close(struct unwinder *unwinder);

void unwinder_walk(struct unwinder *unwinder, const struct registers *registers, struct walk *walk);

/* For a thread that was not stopped, of which /proc tells only this much. */
void unwinder_walk_blocked(struct unwinder *unwinder, uint64_t stack, uint64_t instruction,
                           struct walk *walk);
