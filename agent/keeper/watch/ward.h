/* The processes that a keeper traces, which are its wards, and their threads. This is only the
 * bookkeeping: watch.h says what is done with them. */
#pragma once

#include "agent/keeper/launch/binary.h"
#include "agent/keeper/watch/fault.h"
#include "agent/keeper/watch/repair.h"
#include "agent/keeper/watch/rescue.h"
#include "common/index.h"
#include "common/list.h"

enum ward_state {
    WARD_WATCHED,
    /* Its threads are let go as they stop. While the main thread is traced, signals that the
     * process ignores still wake any of its threads, so that one has to go first. */
    WARD_LEAVING_MAIN,
    WARD_LEAVING_REST,
};

struct ward {
    pid_t pid;
    enum ward_state state;
    struct traits traits;
    struct list threads;
    struct repairs repairs;
    struct rescue rescue;

    bool is_shadowed;       /* every system call is seen */
    uint64_t exit_function; /* where its threads have a tripwire instead, or 0 */
    bool is_parking;        /* its threads are kept stopped, but for `runner` */
    pid_t runner;
    pid_t last_to_leave; /* parked until the others have been let go */
    bool is_doomed;      /* its end has been seen coming, and is no more news */
    bool has_crashed;

    struct list_node in_wards;
};

struct thread {
    uint64_t id;
    struct ward *ward;
    int parked;          /* the wait status of the stop at which it is being kept, or 0 */
    bool is_interrupted; /* by Halter, and has yet to stop for that */
    bool is_returning;   /* from a debugger: it is kept until it has been continued */
    bool has_tripwire;
    unsigned shadow;      /* how many more of its stops at system calls are to be seen */
    struct fault *caught; /* FAULT_KINDS of them, or NULL */
    struct list_node in_ward;
};

/* Zeroed, it is empty. */
struct wards {
    struct list all;
    struct index threads;
};

struct ward *ward_find(const struct wards *wards, pid_t pid);
struct ward *ward_add(struct wards *wards, pid_t pid, enum ward_state state);

/* With any threads that it still has. */
void ward_remove(struct wards *wards, struct ward *ward);

struct thread *ward_find_thread(const struct wards *wards, pid_t id);
struct thread *ward_add_thread(struct wards *wards, struct ward *ward, pid_t id);
void ward_remove_thread(struct wards *wards, struct thread *thread);

/* Makes a thread stop soon, whatever it is doing. */
void ward_interrupt(struct thread *thread);

/* Stops tracing a stopped thread, which stays in its ward. */
bool ward_detach(struct thread *thread, int signal);

bool ward_is_parked(const struct ward *ward);
