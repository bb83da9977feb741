/* The few macros that C leaves to each project. MIN and MAX come from <sys/param.h>. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct of which `pointer` is the named member. */
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define UNUSED __attribute__((unused))

/* For qsort, which unlike SORT may not be given an empty buffer's NULL. */
#define ASCENDING(a, b) (((a) > (b)) - ((a) < (b)))
#define SORT(items, count, order)                                                                  \
    ((count) > 1 ? qsort(items, count, sizeof *(items), order) : (void)0)

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
