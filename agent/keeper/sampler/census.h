/* The processes that are being sampled, which are the subjects, and their threads, the strands.
 * This is only the bookkeeping: glimpse.h says how they are looked at. */
#pragma once

#include "agent/keeper/launch/binary.h"
#include "agent/keeper/sampler/atlas.h"
#include "agent/keeper/sampler/shutter.h"
#include "common/index.h"
#include "common/list.h"

struct subject {
    uint64_t pid;
    pid_t parent;
    pid_t session;
    enum binary_kind kind;
    struct atlas atlas;
    struct list strands;
    struct strand *seized; /* the one that is traced only to be sampled, or NULL */
    bool is_borrowing;     /* its atlas may be of its parent's memory, as after vfork */

    bool is_delicate;     /* a thread has been seen in a call that waking it would disturb */
    int64_t dead_faults;  /* those of the children that it has reaped, which tells of any more */
    int64_t breeds_until; /* children have been coming and going, and will be taken to until then */

    struct list_node in_census;
};

enum strand_file {
    STRAND_SCHEDULE,
    STRAND_CALL,
    STRAND_IO,
    STRAND_FILES,
};

struct strand {
    uint64_t id;
    struct subject *subject;
    int files[STRAND_FILES]; /* in /proc, or -1 */
    bool is_dead;

    bool is_due;     /* to be looked at */
    bool is_awaited; /* it has been asked to stop */
    struct shutter shutter;
    uint64_t transfers; /* how many reads and writes it had made when that was pressed */
    int64_t owed;       /* the time that has passed while it was due, awaited or pressed */

    /* What it was last seen doing, which it is taken to go on with. */
    Profile__Slice__State state;
    bool is_asleep;
    bool is_busy;        /* it runs, or a disk works for it */
    bool is_supervising; /* it waits for another process, which is where the time goes */
    uint64_t runs;       /* how often it had been given a core */
    struct sieve_stack stack;

    struct list_node in_subject;
};

/* Zeroed, it is empty. */
struct census {
    struct guide guide;
    Wire__Diagnosis *catalogue;
    struct list subjects;
    struct index subjects_by_pid;
    struct index strands_by_id;
    unsigned tracers; /* how many subjects use ptrace */
    bool is_overfull;

    pid_t newest_pids[2]; /* on the machine, at the last round and the one before */
    int64_t next_count;   /* even if nothing seems to have changed */
};

void census_begin(struct census *census);

/* Finds the tree's new processes and threads, and forgets those that have gone. */
void census_update(struct census *census, int64_t now);

/* Catches up with an exec, if there has been one. */
void census_follow(struct census *census, struct strand *strand);

/* The first that lives, which as a rule is the main thread; or NULL. */
struct strand *census_front(const struct subject *subject);

/* Reads one of its files, with a NUL after it. Sets errno. */
bool census_read(const struct strand *strand, enum strand_file file, char *text, size_t size);

/* Once the tree has gone. The guide stays. */
void census_clear(struct census *census);

/* Declares `strand` and visits each. `break` only goes on to the next subject. */
#define CENSUS_EACH(strand, census)                                                                \
    LIST_EACH (strand##_subject, &(census)->subjects, struct subject, in_census)                   \
        LIST_EACH (strand, &strand##_subject->strands, struct strand, in_subject)
