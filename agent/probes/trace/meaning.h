/* What a call means, beyond its name and its time. The positions of arguments are the standard's.
 *
 * One meaning serves a function's immediate, persistent and large-count forms too: that of "Send"
 * is also that of MPI_Isend, MPI_Send_init and MPI_Isend_c. */
#pragma once

#include "agent/probes/trace/library.h"
#include "agent/probes/trace/operation.h"

struct call {
    const struct function *function;
    word *arguments;
    struct strand *strand;
    int result;
    bool is_fruitless; /* it polled, and found nothing */

    /* From before it to after it. */
    struct operation *operation;
    size_t count;
    uint64_t origin;
    word status[ABI_STATUS_WORDS];
};

struct meaning {
    const char *names; /* a pattern for fnmatch, without "MPI_" */
    enum trace_role role;
    void (*before)(struct call *call); /* either may be NULL */
    void (*after)(struct call *call);
    const void *detail;
};

/* Each ends with a zeroed one. */
extern const struct meaning meanings_of_messages[];
extern const struct meaning meanings_of_waits[];
extern const struct meaning meanings_of_collectives[];
extern const struct meaning meanings_of_files[];

/* MPI_Pcontrol's. */
extern const struct meaning meaning_of_control[];

bool meaning_is_init(const struct function *function);

/* Fills in the rest of the function. */
RARE void meaning_find(struct function *function);

/* ---- For the meanings */

static inline int call_int(const struct call *call, int position) {
    return (int)call->arguments[position];
}

static inline int64_t call_count(const struct call *call, int position) {
    return call->function->is_large ? (int64_t)call->arguments[position] : call_int(call, position);
}

static inline word call_handle(const struct call *call, int position) {
    return library_handle(call->arguments[position]);
}

/* Through an argument that points to it. */
static inline word call_handle_at(const struct call *call, int position) {
    return library_handle_at(call->arguments[position], 0);
}

static inline int call_int_at(const struct call *call, int position) {
    return *(const int *)call->arguments[position];
}

static inline const void *call_status(const struct call *call) {
    return (const void *)call->arguments[call->function->last];
}

/* Sees to it that the last argument is a real status, even if the program ignores it. */
static inline void call_want_status(struct call *call) {
    if (call->arguments[call->function->last] == library.abi.status_ignore)
        call->arguments[call->function->last] = (word)call->status;
}

/* Makes it the call's operation, and begins it unless that is left to MPI_Start. */
void call_begin(struct call *call, struct operation *operation);

/* An `after` for those: finishes the operation, or files it under the call's request. */
void call_conclude(struct call *call);
