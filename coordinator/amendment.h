/* The changes that a retry may make to a job's spec. */
#pragma once

#include "coordinator/store/store.h"

/* The spec as it is to be, for codec_free; or NULL. Nothing is stored. */
Wire__Spec *amendment_apply(struct store *store, uint64_t job, const Wire__Spec *spec,
                            const Wire__Spec *changes, struct error *error);
