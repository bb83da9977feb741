/* An attempt's diagnosis, and the fate of a process that has crashed.
 *
 * Stacks are taken at once. If the job wants the crash held or dumped, the process then stays
 * parked while the agent is asked, since only so many are. One process is dealt with at a time:
 * another that crashes meanwhile is taken for a consequence, and dies unexamined. */
#pragma once

#include "agent/keeper/custody/examiner.h"
#include "agent/keeper/watch/watch.h"

enum inquest_stage {
    INQUEST_CLOSED,
    INQUEST_ASKING, /* the agent has yet to be told */
    INQUEST_ASKED,
    INQUEST_RULED, /* the other threads have yet to stop */
    INQUEST_DUMPING,
    INQUEST_HELD,
};

/* Zeroed, it is ready. */
struct inquest {
    Wire__Diagnosis *diagnosis; /* the latest, or NULL */
    bool is_told;               /* as it now stands */
    char warning[512];          /* for the task's log: why it was not held or dumped */

    enum inquest_stage stage;
    struct crash crash;
    struct fault origin; /* where it began, which a handler may have gone on from */
    bool is_detained;    /* it has not crashed, but was found at fault by other means */
    Keeper__Ruling__Kind ruling;
    int64_t hold_time;
    int64_t deadline; /* for the threads to stop */

    struct examiner dumper;
    char dump[PATH_MAX]; /* the folder, once its making has begun */
    bool has_dump;       /* it is whole, and the agent has yet to be told */
};

void inquest_clear(struct inquest *inquest);

/* Takes ownership. */
void inquest_record(struct inquest *inquest, Wire__Diagnosis *diagnosis);

/* Adds a sentence to the diagnosis, and to the task's log. */
void inquest_remark(struct inquest *inquest, const char *sentence);

/* Whether the crash is worth a survey. If it is not, the process has been let go on. */
bool inquest_admits(struct inquest *inquest, struct watch *watch, const struct crash *crash,
                    bool is_ending);

/* Takes the survey's diagnosis, which may be NULL. Lets the process go on unless it `may_keep` it.
 */
void inquest_open(struct inquest *inquest, struct watch *watch, const struct crash *crash,
                  Wire__Diagnosis *diagnosis, bool may_keep);

/* Likewise for a process that is running. It is killed if it is not held. */
void inquest_detain(struct inquest *inquest, struct watch *watch, pid_t pid,
                    Wire__Diagnosis *diagnosis);

void inquest_rule(struct inquest *inquest, const Keeper__Ruling *ruling);

/* Carries out the ruling. Returns true when the process has just been left for a debugger. */
bool inquest_tend(struct inquest *inquest, struct watch *watch, int64_t now);

/* Returns whether the child that was reaped is the inquest's own. */
bool inquest_reap(struct inquest *inquest, struct watch *watch, pid_t pid, int wait_status,
                  const struct rusage *usage);

/* A held process is to die as soon as it is continued. */
void inquest_release(struct inquest *inquest, struct watch *watch);
