/* Sends, receives and the like, from the call that begins each to the one that sees it done.
 * Every function here takes NULL for an operation, which is what one with MPI_PROC_NULL is. */
#pragma once

#include "agent/probes/trace/communicator.h"
#include "agent/probes/trace/strand.h"

struct operation {
    struct trace_operation facts;
    struct communicator *communicator; /* or NULL */
    struct site *site;
    bool is_open;
    bool is_persistent;
    bool is_in_totals;
    bool has_no_status;            /* MPICH leaves that of an MPI_Isendrecv empty */
    struct operation *partner;     /* the send that shares its request, or NULL */
    struct trace_pending_row *row; /* or NULL */

    struct operation *older; /* among all that there are */
    struct operation *next_spare;
    struct list_node in_awaited;

    word handle; /* these are for requests.h */
    struct list_node in_bucket;
};

/* The caller fills the rest of its facts. */
struct operation *operation_new(enum trace_action action, struct communicator *communicator);
void operation_free(struct operation *operation);

void operation_begin(struct strand *strand, struct operation *operation);
void operation_await(struct strand *strand, struct operation *operation);

/* Frees it, unless it is persistent. Without a status, it moved what it was asked to. */
void operation_finish(struct strand *strand, struct operation *operation,
                      enum trace_outcome outcome, const void *status);

/* Puts the message's size in `result`, and its peer and tag in place of any wildcards. */
void operation_resolve(const struct operation *operation, const void *status,
                       struct trace_operation *result);

static inline bool operation_is_open(const struct operation *operation) {
    return operation && operation->is_open;
}

/* At the end of its call, which no probe outlasts. */
void operation_stop_awaiting(struct strand *strand);

/* The history has ended, so what is open goes into the journal's table. */
void operation_show_all(void);
