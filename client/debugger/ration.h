/* `enable once`, `enable count` and `enable delete`. Each task counts its own hits. */
#pragma once

#include "client/debugger/points.h"

/* In these tasks, that many more hits will disable the point, or delete it. 0 sets no limit. */
void ration_set(struct point *point, const struct idset *ids, uint64_t hits, bool deletes);
void ration_spend(struct engine *engine, struct point *point, const struct idset *ids);
void rations_free(struct point *point);
