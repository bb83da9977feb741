/* What a job's running tasks have said of their progress, for the bar. A zeroed tally is empty. */
#pragma once

#include "common/index.h"
#include "common/list.h"
#include "halter.h"

struct tally {
    struct list reports; /* the latest last */
    struct index reports_by_task;
    double tasks; /* the parts that are done, added up */
};

void tally_observe(struct tally *tally, const halter_event *event);

/* Someone who skips results is not told which tasks end. They are those longest unheard from. */
void tally_trim(struct tally *tally, uint64_t unfinished);

/* The latest report, such as "40% meshing", and its task; or NULL. */
const char *tally_latest(const struct tally *tally, uint32_t *task);
