/* The part of this node that the enclosing Slurm or Grid Engine job was given. Where the site
 * confines jobs, capacity_find sees as much by itself. Many do not. */
#pragma once

#include "agent/machine/capacity.h"

/* Narrows the capacity to it, and takes out of the environment what tasks should not inherit. */
void share_take(struct capacity *capacity);
