/* One gdb process, in non-stop mode, and the commands that it has yet to answer. Commands are sent
 * without waiting, and are answered in order. */
#pragma once

#include <sys/types.h>

#include "agent/marshal/mi.h"
#include "common/error.h"
#include "common/list.h"

/* A command that is of use only for its place in the queue. */
#define GDB_NOTHING "-gdb-show confirm"

struct reply {
    const char *error; /* or NULL */
    const struct mi_value *results;
    const char *output; /* what it would have printed at its own prompt */
};

/* It is called once, even if gdb dies. */
typedef void gdb_callback(void *context, const struct reply *reply);

/* Set `heard`, and zero the rest. */
struct gdb {
    /* Takes each record that is not a reply. Console text has been added to `console` by then. */
    void (*heard)(struct gdb *gdb, const struct mi_record *record);

    pid_t pid; /* 0 unless it has been started and not yet stopped */
    int socket;
    int complaints; /* its stderr, which is read only at the end */
    struct buffer incoming;
    size_t searched; /* how much of that is known to hold no line's end */
    struct buffer outgoing;
    struct buffer room;
    struct buffer console;
    struct buffer log; /* its warnings about the command in hand */
    struct list requests;
    uint64_t last_token;
    uint64_t last_answered;
};

bool gdb_start(struct gdb *gdb, struct error *error);

/* `callback` may be NULL. */
void gdb_ask(struct gdb *gdb, gdb_callback *callback, void *context, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* A command of gdb's own prompt, in a frame of a thread unless that is 0. */
void gdb_type(struct gdb *gdb, gdb_callback *callback, void *context, unsigned thread,
              unsigned frame, const char *command);

/* Keeps what gdb has printed unasked, as tasks ran, out of the next command's output. */
void gdb_hush(struct gdb *gdb);

/* The context of the command that it is working on, if that has this callback; or NULL. */
void *gdb_working_for(const struct gdb *gdb, gdb_callback *callback);

/* These move what they can without waiting, and return false once gdb has gone. */
bool gdb_send(struct gdb *gdb);
bool gdb_receive(struct gdb *gdb);

/* Kills it if need be, and says how it ended, under that name. `how` may be NULL. */
void gdb_stop(struct gdb *gdb, const char *name, struct error *how);

/* After that: fails what it had yet to answer. Those callbacks must ask nothing more. */
void gdb_free(struct gdb *gdb);
