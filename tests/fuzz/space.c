/* A process's maps and smaps, in which a task chooses the names of the files.
 * Links: examiner_space */
#include "fuzz.h"

#include "agent/examiner/space.h"
#include "agent/keeper/procfs.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = fuzz_text(bytes, size);
    const char *end = text + strlen(text);
    struct space space = {0};
    space_parse(text, &space.mappings);
    for (size_t i = 0; i < BUFFER_COUNT(&space.mappings, struct mapping); i++) {
        const struct mapping *mapping = &BUFFER_ITEMS(&space.mappings, struct mapping)[i];
        assert(mapping->path >= text && mapping->path <= end && !strchr(mapping->path, '\n'));
        assert(procfs_path_length(mapping->path) <= strlen(mapping->path));
        const struct mapping *found = space_find(&space, mapping->start, 0);
        assert(!found || (found->start <= mapping->start && mapping->start < found->end));
    }
    space_close(&space);
    free(text);
    return 0;
}
