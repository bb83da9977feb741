/* One of the client's orders, from its arrival to its answer. */
#pragma once

#include "agent/marshal/member.h"
#include "proto/model/stacktree.h"

/* It is answered when the last hold on it is dropped. */
struct errand {
    struct marshal *marshal;
    Group__Order *order;
    struct idset ids;
    size_t holds;
    struct answers answers;
    struct stacktree tree;
};

/* Takes over the order. */
void errand_begin(struct marshal *marshal, Group__Order *order);

void errand_answer(struct errand *errand, const struct member *member, const Group__Saying *saying);

/* Takes one from its holds, and may free it. */
void errand_drop(struct errand *errand);
