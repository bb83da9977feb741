/* Keeps MPICH's ranks from spinning through whole time slices as they start on shared processors.
 *
 * MPI_Init passes a dozen barriers in shared memory, which call nothing that a probe could stand in
 * front of. So the thread is made to yield at short intervals of its own running. A timer's signal
 * would interrupt system calls too; a performance event's comes only in user code. Where the kernel
 * refuses such events, the ranks spin as they do under their own launcher. */
#pragma once

/* For the calling thread. Either is safe to repeat. */
void metronome_start(void);
void metronome_stop(void);
