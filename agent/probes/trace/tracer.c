#include "agent/probes/trace/tracer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/probes/shared/original.h"
#include "agent/probes/trace/folder.h"
#include "agent/probes/trace/lock.h"
#include "agent/probes/trace/meaning.h"
#include "agent/probes/trace/phases.h"
#include "agent/probes/trace/stopwatch.h"

enum stage {
    STAGE_BEFORE_INIT,
    STAGE_TRACING,
    STAGE_OVER,
};

typedef int takes_few(word, word, word, word, word, word);
typedef int takes_most(word, word, word, word, word, word, word, word, word, word, word, word,
                       word);

static _Atomic enum stage stage;
static pthread_key_t at_thread_exit;

static _Thread_local struct strand *own_strand;

/* Of the wrapper that this thread is in. Calls from deeper down are MPI's own. It is an address and
 * not a flag, since an error handler may leave by longjmp or an exception. */
static _Thread_local void *const *own_frame;

void tracer_warn(const char *format, ...) {
    char text[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "halter: %s\n", text);
}

void tracer_give_up(const char *why) {
    if (atomic_exchange(&stage, STAGE_OVER) != STAGE_OVER)
        tracer_warn("rank %d is traced no further: %s", library.rank, why);
}

void *tracer_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        tracer_give_up("out of memory");
    return memory;
}

/* Takes the lock, unless tracing is over. */
static inline bool begin_recording(void) {
    if (stage != STAGE_TRACING)
        return false;
    lock_take();
    if (stage == STAGE_TRACING)
        return true;
    lock_release();
    return false;
}

static inline void end_recording(void) {
    journal_publish();
    lock_release();
}

/* ---- Starting and stopping */

/* A program that has the archive linked in may be given the probe too. The first of them traces. */
EXPORTED void halter_trace_stand_down(void);
void halter_trace_stand_down(void) {
    stage = STAGE_OVER;
}

static void on_fork(void) {
    stage = STAGE_OVER;
}

static void on_thread_exit(void *strand) {
    own_strand = NULL;
    if (begin_recording()) {
        strand_retire(strand);
        end_recording();
    }
}

static bool start(void) {
    char path[PATH_MAX];
    if (!library_meet() || !folder_choose(path) || !journal_open(path) ||
        pthread_key_create(&at_thread_exit, on_thread_exit) != 0 ||
        pthread_atfork(NULL, NULL, on_fork) != 0)
        return false;
    struct communicator *world = communicator_find(library.abi.world);
    if (world)
        communicator_define(world);
    return world;
}

RARE static struct strand *make_strand(void) {
    if ((own_strand = strand_new()))
        pthread_setspecific(at_thread_exit, own_strand);
    else
        tracer_give_up("too many of its threads call MPI");
    return own_strand;
}

/* ---- Calls */

static inline int invoke(const struct function *function, void *original, const word *a) {
    if (function->last < FEW_ARGUMENTS)
        return ((takes_few *)original)(a[0], a[1], a[2], a[3], a[4], a[5]);
    return ((takes_most *)original)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                    a[10], a[11], a[12]);
}

/* False if the call is not to be recorded. */
static inline bool enter(struct function *function, struct call *call, int64_t now) {
    if (!(call->strand = own_strand ?: make_strand()))
        return false;
    if (!function->meaning)
        meaning_find(function);
    if (function->meaning == meaning_of_control &&
        phases_mark(call->strand, call_int(call, 0), (const char *)call->arguments[1]))
        return false;
    struct site *site = sites_find(function, own_frame);
    if (!site) {
        tracer_give_up("its trace has no more room");
        return false;
    }
    strand_enter(call->strand, site, now);
    if (function->meaning->before)
        function->meaning->before(call);
    return true;
}

static inline void leave(struct call *call) {
    if (!begin_recording())
        return;
    int64_t now = stopwatch_read();
    const struct meaning *meaning = call->function->meaning;
    if (meaning->after)
        meaning->after(call);
    strand_leave(call->strand, call->is_fruitless, now);
    if (meaning->role == TRACE_ROLE_FINALIZE) {
        strand_settle_all();
        stage = STAGE_OVER;
        journal_close();
        lock_release();
    } else {
        end_recording();
    }
}

/* There is nowhere to record it until it has returned, and the rank is known. */
RARE static int trace_init(struct function *function, void *original, struct call *call) {
    void (*stand_down)(void) = dlsym(RTLD_NEXT, "halter_trace_stand_down");
    if (stand_down)
        stand_down();
    lock_start();
    stopwatch_start();
    int64_t entered = stopwatch_read();
    call->result = invoke(function, original, call->arguments);
    bool is_traced = call->result == 0 && start() && enter(function, call, entered);
    stage = is_traced ? STAGE_TRACING : STAGE_OVER;
    leave(call);
    return call->result;
}

static void warn_of_sessions(const struct function *function) {
    static atomic_flag has_warned;
    if (strcmp(function->name, "PMPI_Session_init") == 0 && !atomic_flag_test_and_set(&has_warned))
        tracer_warn("this program uses MPI sessions, and is not traced unless it calls MPI_Init, "
                    "which gives its ranks their numbers");
}

RARE static int trace_early(struct function *function, void *original, struct call *call) {
    if (folder_is_wanted()) {
        if (meaning_is_init(function))
            return trace_init(function, original, call);
        warn_of_sessions(function);
    }
    return invoke(function, original, call->arguments);
}

static int trace(struct function *function, void *original, struct call *call) {
    if (!begin_recording())
        return stage == STAGE_BEFORE_INIT ? trace_early(function, original, call)
                                          : invoke(function, original, call->arguments);
    bool is_recorded = enter(function, call, stopwatch_read());
    end_recording();
    call->result = invoke(function, original, call->arguments);
    if (is_recorded)
        leave(call);
    return call->result;
}

JOINED int tracer_call(struct function *function, bool is_shifted, word *arguments,
                       void *const *frame) {
    void *original = function->originals[is_shifted];
    if (!original)
        function->originals[is_shifted] = original =
            original_find(function->name + !is_shifted, NULL);
    if ((uintptr_t)frame < (uintptr_t)own_frame)
        return invoke(function, original, arguments);
    own_frame = frame;
    int result = trace(function, original, &(struct call){function, .arguments = arguments});
    own_frame = NULL;
    return result;
}
