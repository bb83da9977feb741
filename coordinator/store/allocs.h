/* A farm's allocs, and their batch jobs. */
#pragma once

#include "coordinator/alloc/alloc.h"
#include "coordinator/store/store.h"

/* Returns an id that no alloc has had. */
uint64_t store_add_alloc(struct store *store, const Wire__AllocSpec *spec);

void store_write_alloc(struct store *store, const struct alloc *alloc);
void store_delete_alloc(struct store *store, uint64_t id);

/* Appends a new alloc for each, in order of id. */
void store_read_allocs(struct store *store, const char *farm, struct list *allocs);
