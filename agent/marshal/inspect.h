/* Orders about threads and frames. Each is for a stopped member. */
#pragma once

#include "agent/marshal/errand.h"

void inspect_locals(struct errand *errand, struct member *member);
void inspect_stacks(struct errand *errand, struct member *member);
void inspect_name(struct errand *errand, struct member *member);
void inspect_select(struct errand *errand, struct member *member);
void inspect_seek(struct errand *errand, struct member *member);
