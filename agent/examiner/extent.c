#include "agent/examiner/extent.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

/* Most of a thread's stack, and of a runtime's reserved heap, has never been touched. */
#define GRAIN (256 * KIB)

/* In /proc/PID/pagemap: the page is in memory, or in swap. */
#define PAGE_EXISTS (UINT64_C(3) << 62)

enum {
    MOST_EXTENTS = PN_XNUM - 2
};

static void add(struct buffer *extents, struct extent extent) {
    size_t count = BUFFER_COUNT(extents, struct extent);
    struct extent *last = count ? &BUFFER_ITEMS(extents, struct extent)[count - 1] : NULL;
    if (last && last->mapping == extent.mapping && last->is_saved == extent.is_saved)
        last->end = extent.end;
    else
        MUST(buffer_append(extents, &extent, sizeof extent));
}

static bool is_touched(int page_map, uint64_t start, uint64_t end) {
    uint64_t pages[GRAIN / SPACE_PAGE];
    size_t page = (size_t)getpagesize();
    size_t count = (end - start) / page;
    if (pread(page_map, pages, count * sizeof *pages, (off_t)(start / page * sizeof *pages)) !=
        (ssize_t)(count * sizeof *pages))
        return true;
    for (size_t i = 0; i < count; i++)
        if (pages[i] & PAGE_EXISTS)
            return true;
    return false;
}

static void add_anonymous(const struct mapping *mapping, int page_map, struct buffer *extents) {
    uint64_t grain = mapping->is_changed ? GRAIN : mapping->end - mapping->start;
    for (uint64_t start = mapping->start; start < mapping->end; start += grain) {
        uint64_t end = MIN(start + grain, mapping->end);
        add(extents, (struct extent){mapping, start, end,
                                     mapping->is_changed && is_touched(page_map, start, end)});
    }
}

static void add_mapping(const struct mapping *mapping, int page_map, struct buffer *extents) {
    const char *path = mapping->path;
    if (mapping->is_secret || !(mapping->protection & PROT_READ))
        return;
    if (path[0] != '/' && strcmp(path, "[vdso]") != 0)
        add_anonymous(mapping, page_map, extents);
    else if (path[0] != '/' || mapping->is_changed || path[procfs_path_length(path)])
        add(extents, (struct extent){mapping, mapping->start, mapping->end, true});
    else if (mapping->offset == 0) /* for the build id, by which gdb checks the file */
        add(extents, (struct extent){mapping, mapping->start, mapping->start + SPACE_PAGE, true});
}

static uint64_t saved_size(const struct extent *extent) {
    return extent->is_saved ? extent->end - extent->start : 0;
}

/* What is saved comes first, from the smallest. */
static int by_worth(const void *one, const void *other) {
    uint64_t a = saved_size(one) - 1;
    uint64_t b = saved_size(other) - 1;
    return ASCENDING(a, b);
}

static int by_address(const void *one, const void *other) {
    const struct extent *a = one;
    const struct extent *b = other;
    return ASCENDING(a->start, b->start);
}

static uint64_t trim(struct buffer *extents, uint64_t room) {
    struct extent *all = BUFFER_ITEMS(extents, struct extent);
    size_t count = BUFFER_COUNT(extents, struct extent);
    size_t kept = 0;
    uint64_t omitted = 0;
    qsort(all, count, sizeof *all, by_worth);
    for (size_t i = 0; i < count; i++) {
        uint64_t size = saved_size(&all[i]);
        if (size <= room && kept < MOST_EXTENTS) {
            room -= size;
            all[kept++] = all[i];
        } else {
            omitted += size;
        }
    }
    qsort(all, kept, sizeof *all, by_address);
    extents->size = kept * sizeof *all;
    return omitted;
}

uint64_t extent_choose(const struct space *space, uint64_t room, struct buffer *extents) {
    int page_map = open(procfs_path(space->thread, "pagemap").text, O_RDONLY | O_CLOEXEC);
    BUFFER_EACH (mapping, &space->maps.mappings, struct mapping)
        add_mapping(mapping, page_map, extents);
    file_close(&page_map);
    return extents->size ? trim(extents, room) : 0;
}
