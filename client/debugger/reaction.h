/* Carrying out a point's commands.
 *
 * Tasks that have hit a point with commands count as running until those have been carried out. A
 * wait that is under way is put aside meanwhile, and goes on for the tasks that they resume. */
#pragma once

#include "client/debugger/course.h"

struct reaction {
    struct answers due;
    struct idset due_ids;
    int64_t first_due;

    bool is_under_way;
    struct answers hits;
    size_t next_hit;
    struct idset ids;
    struct answers resumptions; /* by command; they wait until all hits have been dealt with */
    size_t routines_below;
    struct course suspended;
};

/* Whether that stop has commands, and so has been kept for a reaction. */
bool reaction_claim(struct engine *engine, const Group__Saying *saying, const struct idset *ids);

/* Begins one if it is time, and returns when to look again. */
int64_t reaction_consider(struct engine *engine, int64_t now);

/* Takes the next step of one that is under way, when there is no course. */
void reaction_step(struct engine *engine);

/* Takes those that it is for out of `ids`, to be resumed when it ends. */
void reaction_defer(struct engine *engine, const char *command, struct idset *ids);
void reaction_end(struct engine *engine);
void reaction_free(struct engine *engine);
