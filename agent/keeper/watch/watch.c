#include "agent/keeper/watch/watch.h"

#include <errno.h>
#include <sys/wait.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/tracee.h"
#include "common/exit_status.h"

static long options_for(Wire__OnCrash mode) {
    long forks = objection_follows_forks(mode) ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0;
    return PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD |
           forks;
}

void watch_begin(struct watch *watch, const struct launch *launch, Wire__OnCrash mode,
                 struct capture *capture) {
    watch->mode = mode;
    watch->capture = capture;
    watch->first = launch->pid;
    watch->to_first = launch->objection;
    watch->to_others = OBJECTION_NONE;
    watch->tracer = 0;
    scout_begin(&watch->scout, launch->started, launch->objection == OBJECTION_WRAPPER);
}

/* Only a system call gives warning of a leak check, or of an exit that is to be held. */
static void set_traits(const struct watch *watch, struct ward *ward, struct traits traits) {
    ward->traits = traits;
    ward->is_shadowed = traits.kind == BINARY_LEAK_CHECKED ||
                        (traits.is_fortran && watch->mode >= WIRE__ON_CRASH__HOLD);
}

void watch_find_exit(struct ward *ward, pid_t thread) {
    if (ward->is_shadowed && ward->traits.kind != BINARY_LEAK_CHECKED && !ward->exit_function)
        ward->exit_function = libc_find(thread, "_exit").address;
}

/* A look at /proc would cost a quick task more than all the rest, so only a script gets one. */
void watch_adopt(struct watch *watch, struct traits traits) {
    pid_t pid = watch->first;
    struct ward *ward = ward_add(&watch->wards, pid, WARD_WATCHED);
    ward_add_thread(&watch->wards, ward, pid);
    set_traits(watch, ward, traits);
    tracee_request(PTRACE_SETOPTIONS, pid, options_for(watch->mode));
    if (traits.kind == BINARY_SCRIPT)
        watch_at_event(watch, pid, W_STOPCODE(SIGTRAP | PTRACE_EVENT_EXEC << 8), NULL);
    else
        tracee_request(ward->is_shadowed ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0);
}

void watch_clear(struct watch *watch) {
    LIST_EACH (ward, &watch->wards.all, struct ward, in_wards)
        ward_remove(&watch->wards, ward);
    scout_clear(&watch->scout);
    last_words_clear(&watch->last_words);
}

/* ---- Objections */

static void note_objection(struct watch *watch, pid_t pid, enum objection objection) {
    if (pid == watch->first)
        watch->to_first = objection;
    else if (objection > OBJECTION_STRIPPED)
        watch->to_others = objection;
}

void watch_step_aside(struct watch *watch, struct ward *ward, enum objection objection) {
    if (ward->state == WARD_WATCHED) {
        note_objection(watch, ward->pid, objection);
        scout_pass_over(&watch->scout, ward->pid);
    }
    bool has_main = ward_find_thread(&watch->wards, ward->pid) && ward->last_to_leave != ward->pid;
    ward->state = has_main ? WARD_LEAVING_MAIN : WARD_LEAVING_REST;
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        ward_interrupt(thread);
}

/* A debugger in the task could be after any of its processes. */
static void make_way(struct watch *watch, pid_t tracer) {
    watch->tracer = tracer;
    LIST_EACH (ward, &watch->wards.all, struct ward, in_wards) {
        if (ward->pid != tracer && ward->state == WARD_WATCHED)
            watch_step_aside(watch, ward, OBJECTION_TRACER);
    }
}

static enum objection object(struct watch *watch, pid_t pid, struct traits *traits) {
    enum objection objection = objection_to_process(watch->mode, pid, traits);
    if (watch->tracer && kill(watch->tracer, 0) < 0)
        watch->tracer = 0;
    if (objection == OBJECTION_TRACER && !watch->tracer)
        make_way(watch, pid);
    else if (objection == OBJECTION_NONE && watch->tracer)
        objection = OBJECTION_TRACER;
    /* A process that has gone looks like one that cannot be read. */
    if (objection != OBJECTION_FOREIGN || procfs_auxiliary(pid, AT_PAGESZ))
        note_objection(watch, pid, objection);
    return objection;
}

enum objection watch_judge(struct watch *watch, struct ward *ward) {
    struct traits traits;
    enum objection objection = object(watch, ward->pid, &traits);
    ward->state = objection ? WARD_LEAVING_REST : WARD_WATCHED;
    set_traits(watch, ward, traits);
    return objection;
}

int watch_signal_of(int wait_status) {
    return WIFEXITED(wait_status) ? MAX(WEXITSTATUS(wait_status) - STATUS_SIGNAL, 0)
                                  : WTERMSIG(wait_status);
}

enum objection watch_explain_absence(const struct watch *watch, int wait_status) {
    if (!fault_is_signal(watch_signal_of(wait_status)))
        return OBJECTION_NONE;
    enum objection objection = watch->to_first;
    if (WIFEXITED(wait_status) && objection == OBJECTION_STRIPPED)
        objection = OBJECTION_WRAPPER;
    if (watch->to_others && (objection == OBJECTION_WRAPPER || objection == OBJECTION_NONE))
        objection = watch->to_others;
    return objection;
}

/* ---- Taking threads on */

struct thread *watch_enrol(struct watch *watch, pid_t thread) {
    struct thread *known = ward_find_thread(&watch->wards, thread);
    struct procfs_status status;
    if (known || !procfs_status(thread, &status) || status.tracer != getpid())
        return known;
    struct ward *ward = ward_find(&watch->wards, status.process);
    if (!ward) {
        const struct ward *parent = ward_find(&watch->wards, status.parent);
        ward = ward_add(&watch->wards, status.process, WARD_LEAVING_REST);
        /* Without the follow options, this is a process that clone made. */
        if (parent && parent->state == WARD_WATCHED && objection_follows_forks(watch->mode)) {
            ward->state = WARD_WATCHED;
            set_traits(watch, ward, parent->traits);
            watch_find_exit(ward, thread);
        }
    }
    return ward_add_thread(&watch->wards, ward, thread);
}

static struct thread *seize_thread(struct watch *watch, pid_t pid, pid_t thread) {
    if (!tracee_request(PTRACE_SEIZE, thread, options_for(watch->mode)))
        return NULL;
    struct ward *ward = ward_find(&watch->wards, pid);
    return ward_add_thread(&watch->wards,
                           ward ? ward : ward_add(&watch->wards, pid, WARD_LEAVING_REST), thread);
}

/* Returns how many it seized. If that is none, errno says why. */
static size_t seize_threads(struct watch *watch, pid_t pid) {
    struct buffer threads = {0};
    size_t count = 0;
    procfs_threads(pid, &threads);
    errno = ESRCH;
    BUFFER_EACH (thread, &threads, pid_t)
        count += !ward_find_thread(&watch->wards, *thread) && seize_thread(watch, pid, *thread);
    buffer_free(&threads);
    return count;
}

struct ward *watch_seize(struct watch *watch, pid_t pid) {
    /* A thread that has not been seized yet may start another. */
    while (seize_threads(watch, pid) > 0)
        continue;
    struct ward *ward = ward_find(&watch->wards, pid);
    /* Only now is it certain which program this is, and that its environment is in place. */
    if (ward && watch_judge(watch, ward))
        watch_step_aside(watch, ward, OBJECTION_NONE);
    else if (ward)
        watch_find_exit(ward, pid);
    return ward;
}

static void consider(struct watch *watch, pid_t pid) {
    struct traits traits;
    /* It may be a ward only for the moment that it takes to sample it. */
    const struct ward *ward = ward_find(&watch->wards, pid);
    if ((ward && ward->state == WARD_WATCHED) || object(watch, pid, &traits))
        return;
    ward = watch_seize(watch, pid);
    struct procfs_status status;
    if (!ward && procfs_status(pid, &status) && status.state != 'Z')
        note_objection(watch, pid, status.tracer ? OBJECTION_TRACER : OBJECTION_FORBIDDEN);
    if (!ward || !ward->is_shadowed)
        return;
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        ward_interrupt(thread);
}

void watch_look(struct watch *watch, int64_t now) {
    struct buffer newcomers = {0};
    if (watch->mode != WIRE__ON_CRASH__OFF)
        scout_look(&watch->scout, now, &newcomers);
    BUFFER_EACH (pid, &newcomers, pid_t)
        consider(watch, *pid);
    buffer_free(&newcomers);
}

/* ---- Stopping them */

bool watch_interrupt(struct watch *watch, pid_t pid, pid_t thread) {
    struct thread *traced = ward_find_thread(&watch->wards, thread);
    if (traced || (traced = seize_thread(watch, pid, thread)))
        ward_interrupt(traced);
    return traced != NULL;
}

void watch_park(struct ward *ward) {
    ward->is_parking = true;
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        ward_interrupt(thread);
}

void watch_expect_thaw(struct watch *watch) {
    LIST_EACH (ward, &watch->wards.all, struct ward, in_wards) {
        LIST_EACH (thread, &ward->threads, struct thread, in_ward)
            thread->is_interrupted = !thread->parked;
    }
}
