/* Two repairs to how MPICH waits on UCX.
 *
 * It polls without ever yielding, so ranks that share a processor each spin through a whole time
 * slice. And in MPI_Finalize it blocks on its launcher while a peer still needs an answer from it
 * over TCP, which hangs both. */
#pragma once

#include <stdbool.h>

/* HALTER_MPI_YIELD: ranks share processors. */
extern bool progress_yields;

/* While this is set, a thread that waits for the launcher keeps UCX going. */
extern _Thread_local bool progress_while_reading __attribute__((tls_model("initial-exec")));
