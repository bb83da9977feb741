#include "agent/marshal/settling.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "agent/debug/recurrence.h"
#include "agent/keeper/procfs.h"
#include "agent/marshal/backtrace.h"
#include "agent/marshal/motion.h"
#include "agent/marshal/place.h"
#include "agent/marshal/point.h"
#include "agent/marshal/shard.h"
#include "agent/marshal/stop.h"
#include "common/memory.h"

/* A host names each call's function to this, which does nothing else: see client/host/serve.c. */
#define HOST_ENTRANCE "halter_host_enter"

/* Programs whose own main is of no interest, since they are about to become another. */
static const char *const launchers[] = {
    "sh",  "bash",   "dash",  "ash",  "ksh",     "zsh",     "csh",     "tcsh",   "fish",
    "env", "ionice", "nohup", "chrt", "taskset", "numactl", "setarch", "stdbuf", "nice",
};

/* ---- Saying where it has stopped */

static void announce(struct member *member) {
    member->phase = PHASE_STOPPED;
    for (size_t i = 0; i < stops_count(member); i++) {
        Group__Saying saying = stops_of(member)[i].saying;
        const struct thread *thread = member_find_thread(member, stops_of(member)[i].thread);
        if (thread && thread->number != 1)
            saying.subject = must_format("thread %u", thread->number);
        member_announce_values(member, saying);
        free(saying.subject);
    }
    motion_forget(member);
}

/* Whether to go on from a reply that came while it was settling. */
static bool is_settling(struct member *member) {
    if (member->phase == PHASE_SETTLING && member->is_leaving)
        member_detach(member);
    return member->phase == PHASE_SETTLING;
}

static void located(void *context, const struct reply *reply) {
    struct member *member = context;
    if (!is_settling(member))
        return;
    const struct mi_value *frames = mi_find(reply->results, "stack");
    struct backtrace backtrace;
    backtrace_read(&backtrace, frames, member->pid);
    const struct mi_value *own = backtrace_find_own(&backtrace, &member->frame);
    Group__Place **place = &stops_of(member)->saying.place;
    place_free(*place);
    *place = place_new(own ?: mi_first(frames), true);
    member->ascent.frame = member->frame;
    member->ascent.line = (*place)->line;
    backtrace_free(&backtrace);
    announce(member);
}

static void locate(void *context, UNUSED const struct reply *reply) {
    struct member *member = context;
    if (!is_settling(member))
        return;
    struct stop *stop = stops_of(member);
    stop->thread = member->thread = member->crash.thread ?: member->thread;
    gdb_ask(member_gdb(member), located, member, "-stack-list-frames --thread %u 0 %d",
            member->thread, BACKTRACE_FRAMES - 1);
}

/* The agent knows a crash's thread by the system's number, and gdb by its own. */
static void identified(void *context, const struct reply *reply) {
    struct member *member = context;
    const struct mi_value *thread = mi_first(mi_find(reply->results, "threads"));
    const char *name = mi_text(thread, "target-id") ?: "";
    const char *number = strstr(name, "LWP ") ?: strstr(name, "process ");
    pid_t system_thread = number ? (pid_t)strtol(strchr(number, ' '), NULL, 10) : 0;
    if (mi_number(thread, "id") == member->crash.thread)
        member->crash.system_thread = system_thread;
    else if (system_thread && system_thread == member->crash.system_thread)
        member->crash.thread = (unsigned)mi_number(thread, "id");
}

static void explained(void *context, const struct reply *reply) {
    struct member *member = context;
    int code = (int)strtol(mi_text(reply->results, "value") ?: "", NULL, 10);
    member->crash.recurs = crash_recurs(member->crash.signal, code);
}

static void describe(struct member *member) {
    const struct crash *crash = &member->crash;
    if (stops_count(member) == 0 && member->is_held) {
        char *words = crash->signal ? must_format("Held at SIG%s, %s", sigabbrev_np(crash->signal),
                                                  strsignal(crash->signal))
                                    : must_copy("Held at an error");
        stops_add(member, (struct stop){member->thread, SAYING(CRASHED, words), false});
    } else if (stops_count(member) == 0) {
        stops_add(member, (struct stop){member->thread, SAYING(STOPPED, must_copy("")), false});
    }
    if (stops_of(member)->is_exact) {
        announce(member);
        return;
    }
    if (crash->thread || crash->system_thread)
        MEMBER_EACH_THREAD (thread, member)
            gdb_ask(member_gdb(member), identified, member, "-thread-info %u", thread->id);
    if (crash->thread)
        gdb_ask(member_gdb(member), explained, member,
                "-data-evaluate-expression --thread %u --language c $_siginfo.si_code",
                crash->thread);
    gdb_ask(member_gdb(member), locate, member, GDB_NOTHING);
}

/* ---- The way to main */

static bool is_launcher(pid_t pid) {
    char path[PATH_MAX];
    if (!procfs_program(pid, path))
        return false;
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (strcmp(basename(path), launchers[i]) == 0)
            return true;
    return false;
}

static void arrive(struct member *member) {
    member->is_starting = false;
    points_forget_aim(member);
    describe(member);
}

static void aimed(struct member *member, bool is_there) {
    if (!is_settling(member))
        return;
    if (member->is_starting && (is_there || is_launcher(member->pid))) {
        motion_forget(member);
        motion_resume(member, NULL);
    } else {
        arrive(member);
    }
}

/* gdb says "NAME in section .text". A function with no symbol has to be stepped to. */
static void named_function(void *context, const struct reply *reply) {
    struct member *member = context;
    if (!is_settling(member))
        return;
    const char *end = reply->error ? NULL : strstr(reply->output, " in section ");
    if (!end || reply->output + strcspn(reply->output, "'\n") < end) {
        arrive(member);
        return;
    }
    char *name = must_format("'%.*s'", (int)(end - reply->output), reply->output);
    point_aim(member, name, aimed);
    free(name);
}

static void name_function(struct member *member) {
    gdb_hush(member_gdb(member));
    gdb_type(member_gdb(member), named_function, member, member->thread, 0,
             "with language c -- info symbol $_isvoid($rdi) ? $x0 : $rdi");
}

static bool is_at(const Group__Saying *stop, const char *function) {
    return stop->kind == GROUP__SAYING__KIND__STOPPED && stop->place &&
           strcmp(stop->place->function, function) == 0;
}

/* A Fortran program's main is the compiler's, and calls the user's. */
static void go_on_starting(struct member *member) {
    const Group__Saying *last = stops_count(member) ? &stops_of(member)->saying : NULL;
    bool is_at_main = last && is_at(last, "main");
    const char *suffix = is_at_main ? strrchr(last->place->file, '.') : NULL;
    if (!last || (is_at_main && is_launcher(member->pid)))
        point_aim(member, "main", aimed);
    else if (is_at_main && member->is_call)
        point_aim(member, HOST_ENTRANCE, aimed);
    else if (is_at(last, HOST_ENTRANCE))
        name_function(member);
    else if (suffix && strncasecmp(suffix, ".f", 2) == 0)
        point_aim(member, "MAIN__", aimed);
    else
        arrive(member);
}

void settling_begin(struct member *member) {
    member->phase = PHASE_SETTLING;
    if (is_settling(member))
        (member->is_starting ? go_on_starting : describe)(member);
}
