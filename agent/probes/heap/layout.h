/* What the heap probe knows of a program's memory, in the form in which a keeper reads it from
 * outside once that program has stopped.
 *
 * Memory comes in spans, each cut into slots of one size. A slot holds one block at a time. What is
 * known of the block lies apart from it, where no overflow reaches. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HEAP_PROBE "halter-probe-heap.so"
#define HEAP_SYMBOL "halter_heap"
#define HEAP_BLOCKS_VARIABLE "HALTER_MEMCHECK_BLOCKS"

enum {
    HEAP_TRACE_DEPTH = 24,
    HEAP_DEFAULT_BLOCKS = 65536, /* small ones that may each have a page to themselves */
    HEAP_GRANULE_BITS = 20,      /* spans start and end at multiples of this */
    HEAP_LEVEL_BITS = 14,
    HEAP_LEVEL_SIZE = 1 << HEAP_LEVEL_BITS,
};

/* A call stack. Equal ones are the same object, and last for ever. */
struct trace {
    struct trace *next;      /* with the same hash */
    struct trace *next_site; /* that has leaked */
    uint64_t leaked_bytes;
    uint64_t leaked_blocks;
    size_t depth;
    uintptr_t returns[]; /* return addresses, innermost first */
};

enum block_state {
    BLOCK_UNUSED,
    BLOCK_TAKEN, /* and on its way to being live */
    BLOCK_LIVE,
    BLOCK_FREEING,
    BLOCK_FREED,
};

struct block {
    uintptr_t address;
    size_t size;
    struct trace *allocated;
    struct trace *freed;
    struct block *next; /* among large ones that were freed, or those to search for pointers */
    uint32_t freed_as;  /* its place in the count of its pool's frees */
    uint8_t state;
    bool reached;
    uint16_t generation; /* of the process that allocated it: a fork starts a new one */
};

/* How a span keeps a program from touching what is no live block's. guards.h compares the means. */
enum fence {
    FENCE_NONE,       /* blocks are packed side by side */
    FENCE_QUICK,      /* by protection, in slots of one page that keep their memory when freed */
    FENCE_REGION,     /* by guard regions */
    FENCE_PROTECTION, /* by protection */
};

struct span {
    uintptr_t base;
    size_t size;
    size_t slot_size;
    size_t slot_count; /* 0 in one that holds the probe's own data */
    struct block *blocks;
    struct pool *pool; /* NULL in one that was made for a single block */
    enum fence fence;
    bool opens_in_runs;   /* its slots are parted by guard regions, whatever their protection */
    struct span *sibling; /* the next in its pool's ring */
    struct span *next;
    struct span *previous;
};

enum misuse_kind {
    MISUSE_NONE,
    MISUSE_DOUBLE_FREE,
    MISUSE_INVALID_FREE,
    MISUSE_STRAY_WRITE, /* beside a block, or into a freed one, and noticed only afterwards */
};

/* What the probe has found by itself, and aborts for. */
struct misuse {
    enum misuse_kind kind;
    bool at_exit;
    uintptr_t address;
    struct block block; /* unused if the address is in none */
};

struct heap {
    struct misuse misuse;
    struct span **spans[HEAP_LEVEL_SIZE]; /* by heap_upper, then by heap_lower */
};

static inline size_t heap_upper(uintptr_t address) {
    return (size_t)((uint64_t)address >> (HEAP_GRANULE_BITS + HEAP_LEVEL_BITS));
}

static inline size_t heap_lower(uintptr_t address) {
    return (address >> HEAP_GRANULE_BITS) % HEAP_LEVEL_SIZE;
}

/* The probe in each rank has a frame only under calls such as MPI_Init and MPI_Finalize. What leaks
 * from there is MPI's own doing, though the user's code made the call. */
static inline bool heap_is_mpi_probe(const char *path) {
    return strstr(path, "/halter-probe-mpi.so") != NULL;
}

/* Whether a program or library came with the system or with Halter, so that its leaks are not the
 * user's. */
static inline bool heap_is_system(const char *path) {
    static const char *const folders[] = {"/bin/",     "/lib/",    "/lib64/",   "/sbin/",
                                          "/usr/bin/", "/usr/lib", "/usr/sbin/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return true;
    return strstr(path, "/halter-probe-") || strstr(path, "/vgpreload_");
}
