/* The keeper as the tracer of a task's processes, so as to be there when one dies.
 *
 * Whether a process is watched is decided anew at each exec: see objection.h. Threads are always
 * followed. Forks are if the job asks for it, and otherwise the scout finds the children soon
 * after. Signals and stops pass through as they came, and what tracing disturbs is repaired.
 *
 * watch.c decides which threads are traced, and watch_stops.c deals with their stops. */
#pragma once

#include "agent/keeper/launch/launch.h"
#include "agent/keeper/watch/last_words.h"
#include "agent/keeper/watch/objection.h"
#include "agent/keeper/watch/scout.h"
#include "agent/keeper/watch/ward.h"

/* Zeroed, it is ready. */
struct watch {
    Wire__OnCrash mode;
    struct capture *capture;
    struct wards wards;
    struct scout scout;
    struct last_words last_words;

    pid_t first;
    enum objection to_first;  /* why the first process is not watched, if it is not */
    enum objection to_others; /* the latest that would surprise the user */
    pid_t tracer;             /* a process of the task's own that may want to trace any other */
};

/* A thread that may be crashing: a signal is about to kill it, or it is about to exit with a
 * failure that could be a runtime's doing. Its process is parking. */
struct crash {
    pid_t pid;
    pid_t thread;
    int fate;     /* the wait status that it is heading for */
    bool is_past; /* the process is already on its way out, and cannot be kept */
    struct fault present;
    struct fault caught[FAULT_KINDS];
    size_t caught_count;
};

/* ---- Which threads */

void watch_begin(struct watch *watch, const struct launch *launch, Wire__OnCrash mode,
                 struct capture *capture);

/* Takes over a first process that is traced and stopped after its exec, and lets it run. */
void watch_adopt(struct watch *watch, struct traits traits);

/* Once the tree has gone. */
void watch_clear(struct watch *watch);

/* Picks up the programs that have appeared. Call it often: it knows when there is any point. */
void watch_look(struct watch *watch, int64_t now);

/* Traces every thread of a process, which does not disturb it. One that is not to be watched is let
 * go again as its threads stop. Returns NULL, and sets errno, if it cannot be traced. */
struct ward *watch_seize(struct watch *watch, pid_t pid);

/* Makes one thread stop soon, and wait in that stop until it is next dealt with. */
bool watch_interrupt(struct watch *watch, pid_t pid, pid_t thread);

/* Has every thread stop and stay so, until watch_unpark. */
void watch_park(struct ward *ward);

/* Before Halter continues processes that it stopped. */
void watch_expect_thaw(struct watch *watch);

/* The signal that a process died of, or that a shell's exit code says that its command did. */
int watch_signal_of(int wait_status);

/* Why nothing was seen of a crash that the first process's wait status speaks of, if it does. */
enum objection watch_explain_absence(const struct watch *watch, int wait_status);

/* ---- Their stops */

/* Deals with what wait reported. Returns true if it has filled in `crash`. */
bool watch_at_event(struct watch *watch, pid_t thread, int wait_status, struct crash *crash);

/* Lets the threads go on, `first` before the others. This may free the ward. */
void watch_unpark(struct watch *watch, struct ward *ward, pid_t first);

/* ---- Between those two files */

/* The thread, which is added if the kernel has begun to trace it. NULL if it has gone. */
struct thread *watch_enrol(struct watch *watch, pid_t thread);

/* Decides about the program that a process has just begun to run. */
enum objection watch_judge(struct watch *watch, struct ward *ward);

/* If only its exit needs to be foreseen, a tripwire there spares it from being shadowed. */
void watch_find_exit(struct ward *ward, pid_t thread);

void watch_step_aside(struct watch *watch, struct ward *ward, enum objection objection);
