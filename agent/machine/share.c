#include "agent/machine/share.h"

#include <stdlib.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/variables.h"
#include "proto/model/limits.h"
#include "proto/model/statement.h"

/* An MPI library that saw these would take itself for a rank of the agents' step. */
#define OF_STEP "SLURM_@(STEP*|SRUN_*|LAUNCH_NODE_IPADDR|PROCID|LOCALID|GTIDS|CPU_BIND*|OVERLAP)"

/* Zero where the batch system does not say. */
struct share {
    uint64_t slots;
    uint64_t memory;
    uint64_t gpus;
};

static struct share ask_slurm(void) {
    struct share share = {.slots = variables_number("SLURM_CPUS_ON_NODE", LIMIT_SLOTS),
                          .gpus = variables_number("SLURM_GPUS_ON_NODE", LIMIT_GPUS)};
    uint64_t most = LIMIT_MEMORY / MIB;
    uint64_t mebibytes = variables_number("SLURM_MEM_PER_NODE", most)
                             ?: variables_number("SLURM_MEM_PER_CPU", most) * share.slots
                             ?: variables_number("SLURM_MEM_PER_GPU", most) * share.gpus;
    share.memory = MIN(mebibytes, most) * MIB;
    variables_unset(OF_STEP);
    return share;
}

/* It knows nothing of GPUs. A site that hands them out sets CUDA_VISIBLE_DEVICES in its prolog. */
static struct share ask_grid_engine(const char *spool) {
    char path[PATH_MAX];
    struct buffer config = {0};
    bool found = file_join(path, spool, "config", NULL) && file_read(path, MIB, &config, NULL);
    const char *text = found ? (const char *)config.data : "";
    struct share share = {.slots = statement_host_slots(text)
                                       ?: variables_number("NSLOTS", LIMIT_SLOTS) ?: 1};
    share.memory = MIN(statement_slot_memory(text), LIMIT_MEMORY / share.slots) * share.slots;
    buffer_free(&config);
    return share;
}

void share_take(struct capacity *capacity) {
    const char *spool = getenv("SGE_JOB_SPOOL_DIR");
    struct share share = spool && !getenv("SLURM_JOB_ID") ? ask_grid_engine(spool) : ask_slurm();
    capacity->cpus = (uint32_t)share.slots ?: capacity->cpus;
    capacity->memory = MIN(capacity->memory, share.memory ?: UINT64_MAX);
    if (!capacity->gpus_were_given)
        capacity->gpus = (uint32_t)MIN(capacity->gpus, share.gpus);
}
