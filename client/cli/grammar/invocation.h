/* A command line, read as the grammar describes it. */
#pragma once

#include "client/cli/words.h"
#include "common/error.h"
#include "halter.h"

struct count {
    bool given;
    uint32_t value;
};

struct job_options {
    const char *first; /* the first of these that was given, for a command that must refuse them */
    const char *array;
    const char *each_line;
    const char *from;
    const char *name;
    const char *cwd;
    struct buffer env;
    const char *input; /* --stdin */
    struct buffer send;
    struct buffer fetch;
    const char *agent;
    struct count cpus;
    uint64_t memory;
    struct count gpus;
    struct buffer require;
    const char *priority;
    struct buffer after;
    struct count max_running;
    struct count max_fails;
    int64_t timeout;
    const char *debugger; /* "" after a bare --debug */
    const char *memcheck; /* likewise */
    struct count retries;
    uint64_t max_output;
    const char *on_crash;
    int64_t hold_time;

    bool nul_separated;
    bool open;
    bool clean_env;
    bool exclusive;
    struct count mpi;
    struct count threads;
    bool oversubscribe;
    bool tether;
    bool no_requeue;
    bool line_buffered;
    bool trace;
    bool profile;
};

struct farm_options {
    const char *first; /* the first of these that was given */
    const char *name;
    struct count slots;
    uint64_t memory;
    struct count gpus;
    struct buffer tags;
    bool debug;
    const char *listen;
    const char *advertise;
    int64_t lease;
    const char *debug_listen;
    struct buffer debug_allow;
    struct count max_held;
    uint64_t cache;
    const char *log_level;
};

struct alloc_options {
    halter_batch_system system;
    int64_t time;
    struct count max;
    int64_t idle;
    const char *setup;
};

struct debug_options {
    bool batch;
    struct buffer script; /* "-ex" or "-x", and its value, for each in order */
    bool stdio;
    bool rerun;
    const char *report;
    const char *ide;     /* --print-config */
    struct count listen; /* the port; 0 if --listen came without one */
};

struct report_options {
    const char *format;
    const char *path;  /* -o */
    const char *other; /* --compare */
    bool is_full;      /* --all */
};

enum {
    MAX_OPERANDS = 2,
};

/* A command line, parsed. What was not given is zero, and strings point into main's arguments.
 * Durations are microseconds, and each buffer holds words, as words.h has them. */
struct invocation {
    const char *const *words; /* all of it, after the program's name */
    const struct command *command;
    const char *operands[MAX_OPERANDS];
    const char *const *program; /* CMD ARG..., ending with NULL; or NULL */
    struct buffer own_options;  /* those that not every command takes, as they were typed */

    const char *dir;
    const char *access;
    const char *farm_name; /* --farm */
    char *farm_folder;     /* what that names, and `dir` then points to */
    const char *address;   /* --connect */
    const char *ssh;
    bool is_delegated; /* this is the far end of that ssh */
    bool help;
    bool version;

    bool json;
    unsigned states; /* --state, as halter_selection takes it */

    bool label;
    bool keep_order;
    bool live;

    bool read_stderr;
    bool read_log;
    bool read_result;
    bool follow;
    struct count attempt;
    const char *output_folder;

    const char *older_than;

    struct count port;

    bool watch;
    int64_t interval;

    struct job_options job;
    struct farm_options farm;
    struct alloc_options alloc;
    struct debug_options debug;
    struct report_options report;
};

/* Fills a zeroed invocation from the words after the program's name, which end with NULL and must
 * outlive it. Tells the user of a mistake. The command is NULL if none was named. */
bool invocation_parse(struct invocation *invocation, const char *const *words);

/* Whether it has the makings of a job: a command, or --from. */
bool invocation_submits(const struct invocation *invocation);

/* Adds those in "failed,held" to a selection's states. */
bool invocation_parse_states(const char *text, unsigned *states, struct error *error);

/* Also after a failure. */
void invocation_free(struct invocation *invocation);
