/* Commands of several lines, and those that come from files.
 *
 * Blocks are carried out here, and not by gdb, so that they may hold any of the group's commands.
 * Tasks go through one in step. A condition is judged in each, and a branch or a turn of a loop is
 * for those in which it has come out so. */
#pragma once

#include "client/debugger/syntax.h"
#include "client/debugger/verbs.h"

verb_handler script_branch, script_loop, script_leave_loop, script_python, script_source,
    script_pipe;

/* Keeps the line, and says so, if it is part of a block. A block that is whole starts to run. */
bool script_collect(struct engine *engine, const char *line);

/* Its commands come next, for `ids`; or for the focus, if that is NULL. */
bool script_push(struct engine *engine, struct text commands, const struct idset *ids);

/* Likewise, for what the course is for. */
bool script_call(struct engine *engine, const char *commands);

/* Likewise, for a command between its hooks. While they last, that name is said to be hooked. */
bool script_call_hooked(struct engine *engine, const char *commands, const char *name);
bool script_is_hooked(const struct engine *engine, const char *name);

/* Whether the command in hand is within a `pipe`. */
bool script_is_piping(const struct engine *engine);

/* Begins the course of the next command, if there is one. */
void script_step(struct engine *engine);

/* The course has ended, so the tasks for which it failed go no further. */
void script_hear_replies(struct engine *engine);

/* Takes tasks out of a reaction's commands, if one is under way, or else out of the user's. */
void script_drop(struct engine *engine, const struct idset *ids);

/* Ends those commands for all. */
void script_abort(struct engine *engine);
