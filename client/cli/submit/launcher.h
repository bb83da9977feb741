/* What a launcher, such as mpiexec or srun, tells the processes that it starts. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

struct launch {
    uint32_t rank;
    uint32_t size;

    /* The same for all of its ranks, and for no other launch that runs at the same time. */
    struct buffer name;
};

/* Fills a zeroed launch for this process, which is a launch of one if it has no launcher. Free the
 * name either way. */
bool launcher_identify(struct launch *launch, struct error *error);

/* If this argz is the command line of a proxy of MPICH's mpiexec, appends what names its launch. */
bool launcher_read_proxy(const char *arguments, size_t size, struct buffer *name);
