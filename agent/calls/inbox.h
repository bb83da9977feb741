/* A running call's inbox, on its way from the coordinator to the keeper. Nothing is fetched until
 * the call asks, and then only as much as its keeper wants. A zeroed inbox is closed. */
#pragma once

#include "proto/net/stream.h"

struct task;

struct inbox {
    struct task *task; /* NULL until the call asks */
    struct stream stream;
    uint64_t passed;
    uint64_t wanted;
    uint64_t connection; /* on which it was last opened */
};

void inbox_want(struct inbox *inbox, struct task *task, uint64_t offset);

/* Opens it again after a broken connection. */
void inbox_tend(struct inbox *inbox);

void inbox_close(struct inbox *inbox);
