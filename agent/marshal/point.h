/* A breakpoint, watchpoint, catchpoint or tracepoint, as one gdb has it.
 *
 * One of gdb's breakpoints has a location in each of its processes. A point that is meant for only
 * some of them has the others' locations disabled, so that those tasks run at full speed.
 *
 * One with a condition is made for each task alone: gdb looks up the condition's names in the
 * current process, whichever process the location is in. So is a catchpoint, which has no
 * locations to disable, and is kept to its task by a condition. */
#pragma once

#include "agent/marshal/errand.h"
#include "agent/marshal/shard.h"

typedef uint32_t seats; /* a bit for each member of a shard */
_Static_assert(SHARD_SIZE <= 32, "a shard's members must fit in a mask");

/* It lasts as long as its shard, so a late reply still finds it. */
struct point {
    struct shard *shard;
    uint32_t number; /* the user's; 0 on the way to main */
    char *command;
    char *title;
    bool is_temporary;
    bool is_individual;
    struct member *owner; /* for whom it was made */
    bool is_catch;
    struct buffer expressions; /* char * */
    bool formats;
    uint64_t hits[SHARD_SIZE];

    unsigned gdb_number; /* 0 until gdb has made it */
    bool is_dead;
    bool is_checking; /* gdb is being asked whether it was changed as intended */
    char *error;
    char *condition; /* that a catchpoint was made with */
    seats wanted, disabled;
    struct buffer locations;
    struct list_node in_shard;
};

static inline seats seat_of(const struct member *member) {
    return (seats)1 << member_seat(member);
}

static inline bool point_applies(const struct point *point, const struct member *member) {
    return point->wanted & ~point->disabled & seat_of(member);
}

/* By gdb's number, or NULL. */
struct point *point_find(struct shard *shard, uint64_t gdb_number);

/* Its context is the point. */
gdb_callback point_note_error;

/* How a stop at one of gdb's breakpoints is to be taken. */
struct verdict {
    bool is_foreign; /* it was not meant for this task */
    bool is_catch;
    uint32_t number;
    const char *title; /* NULL for the way to main, and for one that is not known */
};

void point_place(struct errand *errand, struct member *member);
void point_amend(struct errand *errand, struct member *member);

/* Sets a breakpoint at one of a program's beginnings, and says whether the member has it. */
typedef void point_aimed(struct member *member, bool is_there);
void point_aim(struct member *member, const char *function, point_aimed *aimed);

struct verdict point_hit(struct member *member, uint64_t gdb_number);

/* gdb's reason for not working out a point's expression, in the group's terms. */
const char *point_explain(const char *error);

/* Brings gdb up to date, before anything runs. */
void points_apply(struct shard *shard);

void points_hear_notice(struct shard *shard, const struct mi_value *notice);
void points_forget_aim(struct member *member);
void points_forget(struct member *member);
void points_free(struct shard *shard);
