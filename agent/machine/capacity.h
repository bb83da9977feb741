/* What an agent has to offer: the part of its machine that it is allowed to use. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

struct capacity {
    uint32_t cpus;
    uint64_t memory;
    uint32_t gpus;
    struct buffer gpu_names; /* argz: how CUDA_VISIBLE_DEVICES spells each, offered or not */
    bool gpus_were_given;    /* by that variable, so the agent has no right to others */
};

void capacity_find(struct capacity *capacity);

/* Offers this many GPUs, whatever was found. */
bool capacity_set_gpus(struct capacity *capacity, uint32_t gpus, struct error *error);

/* Appends the value of CUDA_VISIBLE_DEVICES for a task that has these GPUs, a bit for each. */
void capacity_name_gpus(const struct capacity *capacity, uint64_t gpus, struct buffer *text);

void capacity_free(struct capacity *capacity);
