/* What the parts of `halter debug` share. debug.c chooses the task and the way in, task.c follows
 * the task, tunnel.c carries the remote protocol to it, gdb.c runs gdb on that, and port.c offers
 * it to other programs. A task that has ended is run again by rerun.c, or has its core opened by
 * core.c. */
#pragma once

#include <poll.h>

#include "client/cli/command.h"
#include "client/cli/remote/mirror.h"
#include "client/cli/remote/proxy.h"
#include "client/cli/run/monitor.h"
#include "client/cli/run/view.h"
#include "client/cli/text.h"

/* ---- The task */

struct debuggee {
    const struct invocation *invocation;
    struct target target;
    uint32_t id;
    halter_task *task;  /* as debuggee_ask last found it; debuggee_hear may make it NULL */
    char name[48];      /* "3.0" */
    char asked_for[48]; /* the same, unless that task is being run again */
    bool is_own;        /* this command submitted the job, and takes it along when it goes */
    struct view *view;  /* shows the task's output; or NULL */
    bool changed;       /* something has been heard since debuggee_ask */
    bool is_several;    /* debuggee_find found more than one task */
    bool job_ended;
    bool cancelled;
    bool had_tunnel;      /* even one that broke */
    bool was_attached;    /* by this command, and the tunnel held */
    bool busy;            /* there may be more to do without waiting */
    const char *bound_to; /* the agent that a rerun waits for, unless that goes; or NULL */

    struct mirror mirror;
    bool has_mirror;
    struct tunnel *borrower; /* whose debugger is waiting for the mirror, or NULL */
    int64_t lending_ends;    /* for a core, when the mirror stops waiting for the agent */
};

enum {
    DEBUG_MAX_WATCHED = 12,
};

/* Finds the task that debuggee->target selects, or the first of several. */
bool debuggee_find(struct debuggee *debuggee);

/* Makes it the task with this id in debuggee->target.job. */
void debuggee_choose(struct debuggee *debuggee, uint32_t id);

/* The task as it is now, until the next call to debuggee_hear. NULL if the user has been told. */
halter_task *debuggee_ask(struct debuggee *debuggee);

/* Takes the farm's news without waiting. False after a failure, or a signal to stop. */
bool debuggee_hear(struct debuggee *debuggee);

/* Sleeps until there may be news, a child has exited, or one of the descriptors is ready. */
void debuggee_await(struct debuggee *debuggee, struct pollfd *watched, size_t count);

/* Waits until the task has a process, has ended, or is bound to an agent that has gone. */
bool debuggee_await_start(struct debuggee *debuggee);

static inline bool debuggee_has_ended(const struct debuggee *debuggee) {
    return halter_task_state(debuggee->task) >= HALTER_SUCCEEDED;
}

/* Replaces a task that has ended with a halted copy, which is this command's own, and waits for
 * that to start. */
bool debuggee_rerun(struct debuggee *debuggee);

/* Whether the agent that it is bound to takes work. If not, it is bound no more. */
bool debuggee_has_agent(struct debuggee *debuggee);

/* Says what went wrong with a held task, or one whose core is being opened. */
void debuggee_show_diagnosis(const struct debuggee *debuggee);

/* Shows the output of a job that this command has submitted, unless stdout is the debugger's. */
void debuggee_adopt(struct debuggee *debuggee);

/* A debugger can do without one, if slowly. */
void debuggee_open_mirror(struct debuggee *debuggee, const char *name);

bool debuggee_cancel(struct debuggee *debuggee);

/* The debugger has gone. Waits a moment for the farm to know it, so that the user's next command
 * does too, and ends the job if it is this command's own. */
bool debuggee_leave(struct debuggee *debuggee);

/* ---- The tunnel */

struct tunnel {
    struct debuggee *debuggee;
    halter_stream *stream; /* NULL unless it is open */
    int from;              /* the debugger's descriptors, which stay the caller's */
    int to;
    bool failed; /* the user has been told */
    enum {
        TUNNEL_SILENT,
        TUNNEL_PROXIED,
        TUNNEL_RAW, /* its debugger is not gdb */
    } manner;
    struct proxy proxy;
    size_t symbols_known; /* how much of proxy.symbol_names came from the cache */
    int64_t last_sign;    /* of life, to a gdb that is kept waiting */
};

/* `error` says why not. */
bool tunnel_open(struct tunnel *tunnel, struct debuggee *debuggee, halter_error *error);

/* Moves what is ready in each direction, and closes the tunnel when either end has. `readable` is
 * what poll said of `from`. */
void tunnel_pump(struct tunnel *tunnel, bool readable);

/* Sends bytes that were read from the debugger before the tunnel was open. */
void tunnel_send(struct tunnel *tunnel, const char *bytes, size_t size);

/* Unless its debugger has detached, the task is then as it was before: halted, held or running. */
void tunnel_close(struct tunnel *tunnel);

/* ---- The ways in. Each returns the command's exit status. */

int debug_in_gdb(struct debuggee *debuggee);
int debug_group(struct debuggee *debuggee); /* see group/group.h */
int debug_on_port(struct debuggee *debuggee);
int debug_print_config(const struct invocation *invocation);

/* The name of the mirror behind a port, which an IDE has to be told. */
struct phrase debug_port_mirror(unsigned port);

/* ---- Cores */

/* A stored core of the crash that ended a task: its own, or another's with the same stack. */
struct dump {
    uint32_t task;
    uint32_t attempt; /* 0 if there is none */
    uint64_t size;
};

/* Where in the mirror one is unpacked. */
#define DUMP_FOLDER ".dump"

bool dump_find(struct debuggee *debuggee, struct dump *dump);
int debug_dump(struct debuggee *debuggee, const struct dump *dump);

/* `program` is the executable's path on its agent, and so in the mirror. */
int debug_core_in_gdb(struct debuggee *debuggee, const char *program);

/* ---- gdb */

/* $HALTER_GDB, or else gdb. */
const char *debug_gdb_name(void);

/* Whether there is a gdb to run, for finding out before a wait rather than after it. */
bool debug_has_gdb(void);
