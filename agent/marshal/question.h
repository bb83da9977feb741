/* The context of a command that is sent to gdb for one member. It holds its errand open until it is
 * closed. */
#pragma once

#include "agent/marshal/errand.h"

struct question {
    struct errand *errand;
    struct member *member;
    unsigned thread; /* the user's number, or 0 */
    unsigned gdb_thread;
    unsigned frame;
    Group__Place *place;
    struct point *point;
    gdb_callback *sequel;
    char *subject; /* these three are its own, like its place */
    char *command; /* that would give its value again */
    char *shown;   /* of that value, while the whole is being read */
    struct list_node in_shard;
};

struct question *question_new(struct errand *errand, struct member *member);

/* Whether the reply is worth reading. If not, the question has been answered and freed. */
bool question_check(struct question *question, const struct reply *reply);

/* Answers for its member, unless `saying` is NULL, and frees it. */
void question_close(struct question *question, const Group__Saying *saying);

/* Likewise, with its own subject and place. */
void question_answer(struct question *question, Group__Saying saying);

/* In its thread and frame. Takes over the command. */
void question_type(struct question *question, gdb_callback *callback, char *command);
