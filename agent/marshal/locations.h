/* Where a point is in each of its gdb's processes. The point owns them. */
#pragma once

#include "agent/marshal/point.h"

struct location {
    char number[24];
    struct member *member;
    bool is_enabled;
    char *where;
    Group__Place *place;
};

#define EACH_LOCATION(each, point) BUFFER_EACH (each, &(point)->locations, struct location)

/* From gdb's description of it, which may be NULL. */
void locations_read(struct point *point, const struct mi_value *described);

/* Enables just those of the members that it applies to, and deletes it once none wants it. */
void locations_apply(struct point *point);
void locations_free(struct point *point);

/* Where a breakpoint that gdb has described is in this member; or 0, unless that is one place. */
uint64_t locations_find_address(const struct mi_value *described, const struct member *member);
