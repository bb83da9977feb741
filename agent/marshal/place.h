/* Where a thread is, from a frame that gdb has described. */
#pragma once

#include "agent/marshal/mi.h"
#include "group.pb-c.h"

/* For place_free, which takes NULL. The frame may be NULL too. */
Group__Place *place_new(const struct mi_value *frame, bool with_source);
Group__Place *place_copy(const Group__Place *place); /* NULL for NULL */
void place_free(Group__Place *place);

/* "" if gdb does not know. It points into the frame. */
const char *place_function(const struct mi_value *frame);
