/* The phases that a program marks, as include/halter_trace.h says. */
#pragma once

#include "agent/probes/trace/strand.h"

/* Takes the arguments of MPI_Pcontrol. False if they are not meant for Halter. */
APART bool phases_mark(struct strand *strand, int level, const char *name);

/* The history ends: what is open is timed afresh, for the totals. */
void phases_split(struct strand *strand, int64_t now);

void phases_end_all(struct strand *strand);
