/* One task in a marshal's hands, from being claimed to being given back to the agent. */
#pragma once

#include "agent/marshal/dollars.h"
#include "agent/marshal/gdb.h"
#include "agent/marshal/marshal.h"

/* As a shell has it. */
#define SIGNAL_STATUS(signal) (128 + (uint32_t)(signal))

enum phase {
    PHASE_CLAIMED, /* the agent has yet to halt it */
    PHASE_ATTACHING,
    PHASE_RUNNING,
    PHASE_STOPPING,
    PHASE_SETTLING, /* stopped, and gdb is being asked where */
    PHASE_STOPPED,
    PHASE_DETACHING,
    PHASE_GONE,
};

struct thread {
    unsigned id;     /* gdb's, among all of its processes */
    unsigned number; /* the user's, from 1 in each task */
    bool is_running;
    uint64_t resumption;              /* the token of the command that last set it running */
    char name[THREAD_NAME_LIMIT + 1]; /* the user's, or "" */
};

/* A signal that a thread is stopped at, and that would end a program which did not handle it. */
struct crash {
    int signal;
    unsigned thread;
    pid_t system_thread;
    bool recurs; /* by itself, once the thread runs on */
};

/* A task that has stopped deep in a library is shown at its own line, so a step is from there. */
struct ascent {
    unsigned frame; /* of that line, or 0 */
    uint32_t line;
    char *step; /* to take once the library has returned, while it is on its way */
};

/* What stride.c knows of the thread that last stopped by itself. */
struct stride {
    struct survey *survey; /* of where it is, or NULL */
    unsigned thread;
    uint64_t address;
    bool is_under_way;
};

/* It stays in its shard's place after it has gone, so a late reply still finds it. */
struct member {
    uint64_t task;
    uint32_t position; /* by which the client is told of it: see Bulletin */
    struct shard *shard;
    enum phase phase;
    pid_t pid;
    bool is_held;
    bool is_call;
    bool is_starting; /* on its way to main, or to its call's function */
    struct buffer threads;
    unsigned threads_seen;
    unsigned thread; /* selected, like the next */
    unsigned frame;
    struct buffer stops; /* stop.h's, until all of its threads have stopped */
    uint64_t last_stop;  /* gdb had answered up to this token when a thread last stopped */
    unsigned caller;     /* the thread that is in a call which gdb has given up, or 0 */
    struct crash crash;
    struct ascent ascent;
    struct stride stride;
    struct dollars dollars;

    bool is_leaving;
    Group__Fate fate;
    const char *farewell; /* in place of the usual words */
    int64_t leave_by;
};

#define MEMBER_EACH_THREAD(each, member) BUFFER_EACH (each, &(member)->threads, struct thread)

/* By gdb's number, or NULL. */
struct thread *member_find_thread(const struct member *member, uint64_t id);

/* A command of the user's, in its selected frame if it is stopped. */
void member_type(struct member *member, gdb_callback *callback, void *context, const char *command);

/* News with values in it. Those that gdb has cut short cannot be read again, so are not merged. */
void member_announce_values(struct member *member, Group__Saying saying);

void member_claim(struct marshal *marshal, uint32_t task);
void member_admit(struct member *member, const Marshal__Memo *admission);

/* Stops it if need be, and then detaches. `farewell` is a constant, or NULL. */
void member_leave(struct member *member, Group__Fate fate, const char *farewell);
void member_detach(struct member *member);

/* gdb has let go of one that is leaving: gives it back to the agent, to meet its fate. */
void member_part(struct member *member);

/* Whether the signal that it is stopped at is sure to end it. */
bool member_is_doomed(const struct member *member);

/* It is out of gdb's hands: gives it back to the agent as it is, and tells the client. */
void member_lose(struct member *member, const Group__Saying *saying);
