/* Breakpoints and their kin, and the commands that make them. The engine owns them all. */
#pragma once

#include "client/debugger/course.h"
#include "client/debugger/verbs.h"
#include "common/list.h"

/* A breakpoint, watchpoint, catchpoint or tracepoint. */
struct point {
    uint32_t number;
    const char *verb; /* that made it */
    char *title;
    char *words;   /* as the user gave them */
    char *command; /* as gdb is given them */
    char *condition;
    char *commands; /* or NULL, like the last and the next */
    char *path;     /* where gdb has put it */
    uint32_t line;
    struct buffer expressions; /* char * */
    bool is_temporary;
    bool is_individual; /* it means something in one process alone, and only while that is kept */
    bool is_for_all;
    struct idset ids;
    struct idset disabled;
    struct buffer rations; /* ration.c's */
    struct idset visitors; /* those that are stopped at it */
    uint64_t hits;
    uint64_t passes; /* that `ignore` has asked for in all tasks, and so in those that join */
    struct list_node in_engine;
};

#define POINTS_EACH(each, engine) LIST_EACH (each, &(engine)->points, struct point, in_engine)

verb_handler points_break, points_break_matching, points_watch, points_catch, points_trace,
    points_print;

/* That which makes it. It points into the point. */
Group__Order point_order(struct point *point);

/* Has gdb find a place for the course's tasks, as the last point's. Nothing ever stops there. */
bool point_probe(struct engine *engine, const char *place, course_step *conclude);

void point_free(struct point *point);
void points_free(struct engine *engine);
