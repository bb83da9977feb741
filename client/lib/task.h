/* A task's handle: one attempt, as the farm last described it. */
#pragma once

#include "client/lib/boundary.h"
#include "common/buffer.h"
#include "common/list.h"
#include "proto/model/state.h"

/* Each of these buffers has a NUL after its bytes, or no data at all. */
struct task_output {
    uint64_t size;
    struct buffer carried; /* all of an ended attempt's, if it came with the result */
    struct buffer lent;    /* what the program was last given, unless that was `carried` */
    bool lent_for_good;    /* the task had finished by then */
};

struct halter_task {
    halter_job *job;
    uint64_t id;
    struct list_node in_job;         /* in no list if it belongs to a listing */
    char input[sizeof "4294967295"]; /* if it is of an array */
    Wire__Label label;               /* with strings of its own */
    char *waits_for;
    uint64_t announced;  /* what its last HALTER_EVENT_TASK was about: see follow.c */
    bool has_progressed; /* since its last HALTER_EVENT_PROGRESS */

    uint32_t number; /* of the attempt; 0 if there has been none */
    bool final;
    bool provisional; /* a rank that has ended before the others */
    bool incomplete;
    Wire__Status status; /* with strings of its own */
    char *agent;
    struct task_output outputs[OUTPUT_CHANNELS];
};

/* These return NULL if memory runs out. */

/* The job's handle for this id, made if need be. */
halter_task *task_obtain(halter_job *job, uint32_t id, struct error *error);

/* The same, brought up to `attempt` unless it has finished. */
halter_task *task_learn(halter_job *job, const Wire__Attempt *attempt, struct error *error);

/* A further handle, which the job does not know of. */
halter_task *task_snapshot(halter_job *job, const Wire__Attempt *attempt, struct error *error);

/* NULL if the job has no handle for this id. */
halter_task *task_find(const halter_job *job, uint32_t id);

/* Whether the handle has heard of something later than `attempt`. */
bool task_is_past(const halter_task *task, const Wire__Attempt *attempt);

/* It was cancelled without an attempt. */
void task_drop(halter_task *task);

/* It had finished, and is to be run again. */
void task_reopen(halter_task *task);

/* Frees even a listing's task. Takes NULL. */
void task_destroy(halter_task *task);
