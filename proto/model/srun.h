/* How to have srun start one agent on each node of a job, with all of that node's share. An alloc's
 * script and a batch job's steward both do, and each adds the number of nodes. */
#pragma once

/* Separated by spaces. */
#define SRUN_OPTIONS                                                                               \
    "--ntasks-per-node=1 --mpi=none --cpu-bind=none --export=ALL --no-kill --wait=0"

/* Variables to unset, as a pattern for bash or FNM_EXTMATCH. They are meant for the user's own
 * steps. srun would take them as options, and give each agent one task's share of its node, or put
 * it elsewhere. */
#define SRUN_MEDDLERS                                                                              \
    "@(SLURM_@(CPUS_PER_TASK|TRES_PER_TASK|GPUS_PER_TASK|CPUS_PER_GPU|NTASKS_PER_*|DISTRIBUTION|"  \
    "CPU_BIND*|MEM_BIND*|GPU_BIND|TRES_BIND|HINT|EXACT|EXCLUSIVE|HOSTFILE|LABELIO|STD*MODE)|"      \
    "SRUN_*)"
