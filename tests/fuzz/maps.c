/* A process's maps and smaps, in which a task chooses the names of the files.
 * Links: keeper_shared */
#include "fuzz.h"

#include "agent/keeper/maps.h"
#include "agent/keeper/procfs.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = fuzz_text(bytes, size);
    const char *end = text + strlen(text);
    struct maps maps = {0};
    maps_parse(&maps, text);
    for (size_t i = 0; i < BUFFER_COUNT(&maps.mappings, struct mapping); i++) {
        const struct mapping *mapping = &BUFFER_ITEMS(&maps.mappings, struct mapping)[i];
        assert(mapping->path >= text && mapping->path <= end && !strchr(mapping->path, '\n'));
        assert(procfs_path_length(mapping->path) <= strlen(mapping->path));
        const struct mapping *found = maps_find(&maps, mapping->start, 0);
        assert(!found || (found->start <= mapping->start && mapping->start < found->end));
    }
    maps_free(&maps);
    free(text);
    return 0;
}
