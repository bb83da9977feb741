/* The lines of --from: a JSON object for each task. docs/jobs.md lists the keys. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "halter.h"

/* Set the first three members, and zero the rest. */
struct plan {
    halter_job *job;
    void (*prepare)(const void *context,
                    halter_task *task); /* before a line has its say; or NULL */
    const void *context;

    uint64_t line;          /* that the caller is at; or that plan_finish found fault with */
    void *names;            /* a tsearch tree of struct named */
    struct buffer forwards; /* struct forward: dependencies on tasks that were yet to come */
    uint64_t end;           /* the id after the last task's */
};

/* Adds the task to the job. */
bool plan_add(struct plan *plan, const char *line, struct error *error);

/* After the last line. */
bool plan_finish(struct plan *plan, struct error *error);

void plan_free(struct plan *plan);
