/* Orders for values, and for gdb's own commands. Each is for a stopped member. */
#pragma once

#include "agent/marshal/errand.h"

void ask_command(struct errand *errand, struct member *member);
void ask_print(struct errand *errand, struct member *member);
void ask_functions(struct errand *errand, struct member *member);

/* Takes over the place, which is NULL for the selected frame. */
void ask_variables(struct errand *errand, struct member *member, unsigned frame,
                   Group__Place *place);

/* Whether gdb is working on one of these, and so may be broken off. */
bool ask_is_in_hand(const struct gdb *gdb);
