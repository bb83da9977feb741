#include "agent/start/buffering.h"

#include "agent/start/probe.h"

bool buffering_by_line(struct buffer *environment, struct error *error) {
    probe_extend(environment, "PYTHONUNBUFFERED", "1", PROBE_ALONE);
    probe_extend(environment, "GFORTRAN_UNBUFFERED_PRECONNECTED", "y", PROBE_ALONE);
    return probe_preload(environment, "lines", error);
}
