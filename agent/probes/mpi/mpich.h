/* Telling MPICH and its relatives from other MPIs. */
#pragma once

#include <stdbool.h>

#include "agent/probes/shared/original.h"

/* `caller` is as for original_seek. */
static inline bool mpich_is_loaded(const void *caller) {
    return original_seek("MPIR_Dup_fn", caller);
}
