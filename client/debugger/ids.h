/* Small operations on sets of tasks, for a program that exits without memory. */
#pragma once

#include "proto/model/idset.h"

/* Declares `id`, and visits the members in order. */
#define IDS_EACH(id, set)                                                                          \
    for (uint32_t id, id##_more = idset_next(set, 0, &id); id##_more;                              \
         id##_more = idset_next(set, (uint64_t)id + 1, &id))

void ids_add(struct idset *set, const struct idset *others);
void ids_remove(struct idset *set, const struct idset *others);

/* The members of `set` that `filter` has too, for idset_free. It costs what `set` has. */
struct idset ids_among(const struct idset *set, const struct idset *filter);

/* Those that `unwanted` lacks, for idset_free. */
struct idset ids_without(const struct idset *set, const struct idset *unwanted);

uint32_t ids_first(const struct idset *set);

/* For free(). */
char *ids_text(const struct idset *set);
