/* One gdb and its members: what it reports of them, and its death. */
#pragma once

#include "agent/marshal/member.h"

/* More members cost a gdb time that grows with their square, and fewer cost memory. */
#define SHARD_SIZE 16

struct shard {
    struct marshal *marshal;
    struct gdb gdb;
    struct member members[SHARD_SIZE];
    size_t member_count;
    struct member *dying; /* gdb has yet to say of what */
    struct list points;
    struct list weighings;   /* rest.c's questions, which take turns with the next */
    int scales;              /* a file for gdb to write to, or -1 */
    struct buffer complaint; /* about a condition, for the stop that follows */
    struct buffer registers; /* see struct dollars */
    uint64_t abandoned;      /* commands up to this token are to be broken off */
    int64_t next_nudge;
    int64_t next_reminder;
    int64_t exit_by; /* NEVER until its last member has gone */
    struct list_node in_marshal;
};

/* A place for a new member, in a new gdb if need be. */
struct member *shard_seat(struct marshal *marshal, struct error *error);

/* Call it on each turn. It frees a shard whose gdb has gone or is stuck. */
void shard_tend(struct shard *shard, bool is_readable, int64_t now);
int64_t shard_deadline(const struct shard *shard);

/* Breaks off the user's commands that gdb has been given so far, such as calls that block. */
void shard_abandon(struct shard *shard);

/* By gdb's number for its process, or NULL. */
struct member *shard_find_inferior(struct shard *shard, uint64_t inferior);

/* Likewise, by its name for that: "i3". Takes NULL. */
struct member *shard_find_group(struct shard *shard, const char *name);

#define SHARD_EACH(each, shard)                                                                    \
    for (struct member *each = (shard)->members; each < (shard)->members + (shard)->member_count;  \
         each++)

static inline unsigned member_seat(const struct member *member) {
    return (unsigned)(member - member->shard->members);
}

/* gdb starts with an inferior 1, which is left empty. */
static inline unsigned member_inferior(const struct member *member) {
    return member_seat(member) + 2;
}

static inline struct gdb *member_gdb(const struct member *member) {
    return &member->shard->gdb;
}
