/* Hears what a task's heap checker has to say. Each of its processes reports to one folder, which
 * lasts as long as the tree.
 *
 * The heap probe's errors are not among that: they are crashes, and the examiner explains them. */
#pragma once

#include "agent/keeper/custody/custody.h"

/* Zeroed, it is ready, and none of these costs anything for a task that is not checked. */
struct memcheck {
    Wire__Memcheck mode;
    char *folder;
    bool holds_at_error;
    off_t examined;            /* the size of valgrind's reports, when they last showed no error */
    Wire__Diagnosis *findings; /* so far */
};

/* Before the task is launched. Call memcheck_clear even if it fails. */
bool memcheck_begin(struct memcheck *memcheck, const Keeper__Start *start, struct error *error);

/* One of the task's processes has just begun to run a program. */
void memcheck_at_exec(struct memcheck *memcheck, pid_t pid);

/* Call it on each tick. It has a process held that valgrind has stopped at an error. */
void memcheck_look(struct memcheck *memcheck, struct custody *custody);

/* Says so, if the stacks in this sample are not the program's. */
void memcheck_annotate(const struct memcheck *memcheck, Wire__Diagnosis *sample);

/* Once the tree has gone: adds to the attempt's diagnosis, or gives it one. */
void memcheck_conclude(struct memcheck *memcheck, struct inquest *inquest, bool has_failed);

void memcheck_clear(struct memcheck *memcheck);
