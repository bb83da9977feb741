/* The group debugger at a terminal, or unattended: what drives the engine for `halter debug`.
 *
 *   session.c     follows the job, and takes the engine from the first command to the last
 *   listener.c    what the engine's events mean for the session
 *   unattended.c  running the tasks to their end when nobody is there
 *   shell.c       `shell` and `pipe`
 *   input.c       where commands come from
 *   show.c        events as text
 *   report.c      --report
 *   feeds.c       the tasks' own output */
#pragma once

#include <stdio.h>

#include "client/cli/debug/debug.h"
#include "client/cli/editor/editor.h"
#include "client/debugger/muster.h"
#include "common/list.h"

struct input {
    size_t next_step;     /* of -ex and -x */
    struct buffer script; /* what is left of the current -x */
    bool is_in_file;
    struct buffer line;
    const struct editor_module *module;
    struct editor *editor; /* NULL unless there is a terminal */
    bool has_prompted;
    bool is_editing;
    char *completions;
};

struct report {
    FILE *file; /* NULL without --report */
    bool is_json;
    bool has_events;
    int64_t began;
    struct journal *journal; /* for HTML, or NULL */
};

struct shell {
    char *command; /* that has yet to be run */
    bool is_piped;
    FILE *answers; /* of the latest `pipe`, or NULL */
};

struct session {
    struct view view; /* by which the job's events come */
    struct debuggee *debuggee;
    struct engine *engine;
    struct muster muster;
    struct input input;
    struct report report;
    struct list feeds;

    int64_t wake;   /* when the engine next needs a turn */
    bool has_ended; /* the last task to leave the group did so by ending */

    struct idset to_examine; /* they have stopped while nobody is there to look */
    struct idset crashed;
    struct idset balked; /* gdb would not run them to their end */
    struct idset dropped;
    int64_t next_release;
    struct idset solo;
    struct shell shell;
    struct answers failures; /* crashes and ends, with their statuses */
    int chosen_status;       /* by `quit` */
    bool is_finishing;
    bool has_quit, has_disconnected;
    bool was_interrupted; /* by Ctrl-C, since the prompt was shown */
    bool has_failed;      /* a command has */
    bool is_broken;       /* a signal to stop has come, or the farm or stdout has failed */
};

/* ---- session.c */

/* One round of waiting and of what follows from it. Returns whether `descriptor`, which may be -1,
 * is readable. */
bool session_turn(struct session *session, int descriptor);

/* Takes turns until the engine is ready for a command. */
void session_settle(struct session *session);

/* A file of commands has ended, or all input has. */
void session_end_input(struct session *session);

/* A command that is not the user's. The second puts the ids between two texts, and frees them. */
void session_execute(struct session *session, const char *line);
void session_execute_for(struct session *session, const char *before, struct idset *ids,
                         const char *after);

/* ---- listener.c */

engine_listener listener_hear;

/* ---- shell.c */

/* Returns its pid, or -1. `input` is a descriptor for its stdin. */
pid_t shell_start(const char *script, int input);

/* Shows an event, or keeps it for a pipe. False if that has failed. */
bool shell_hear(struct shell *shell, const struct event *event);

/* Runs the command that is due, to its end. */
void shell_run(struct session *session);
void shell_free(struct shell *shell);

/* ---- unattended.c */

/* In a batch, shows the stacks of tasks that have crashed, or have hit a point while finishing. */
void unattended_examine(struct session *session);
void unattended_finish(struct session *session);
void unattended_take_last_look(struct session *session);

/* ---- input.c */

/* Fills an empty buffer, which is left without memory if it fails. */
bool input_read_script(const char *path, struct buffer *script);

/* Whether the files that -x names can be read. */
bool input_check(const struct debug_options *options);

/* The next command, until the next call; NULL after the last. */
const char *input_next(struct session *session);

/* Call it before printing. */
void input_make_way(struct input *input);
void input_free(struct input *input);

/* ---- show.c */

void show_event(const struct event *event);

/* Says what the job's diagnoses add: crashes that nobody saw, heap errors and leaks. */
void show_findings(const halter_groups *groups);

/* ---- report.c. These do nothing without a file. */

bool report_open(struct report *report, const char *path, const halter_job *job);
void report_command(struct report *report, const char *line);
void report_event(struct report *report, const struct event *event);

/* `groups` may be NULL. */
bool report_close(struct report *report, const char *path, const halter_job *job,
                  const halter_groups *groups, int status);

/* ---- feeds.c */

/* Shows the output of the task's current attempt: all of it, or what comes from now on. */
bool feeds_add(struct session *session, halter_task *task, bool from_start);

/* Prints what has come, without waiting. Sets *busy if there may be more. */
bool feeds_pump(struct session *session, bool *busy);
void feeds_free(struct session *session);
