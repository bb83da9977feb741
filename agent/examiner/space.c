#include "agent/examiner/space.h"

#include <string.h>
#include <unistd.h>

void space_open(struct space *space, pid_t thread, int memory, bool in_detail) {
    *space = (struct space){.thread = thread, .memory = memory};
    maps_read(&space->maps, thread, in_detail);
}

void space_close(struct space *space) {
    maps_free(&space->maps);
}

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size) {
    return pread(space->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool space_read_word(struct space *space, uint64_t address, uint64_t *word) {
    if (space->copy_size >= sizeof *word &&
        address - space->copied <= space->copy_size - sizeof *word) {
        memcpy(word, space->copy + (address - space->copied), sizeof *word);
        return true;
    }
    uint64_t within = address % SPACE_PAGE;
    uint64_t page = address - within;
    if (within > SPACE_PAGE - sizeof *word || !page)
        return space_read(space, address, word, sizeof *word);
    if (page != space->cached)
        space->cached = space_read(space, page, space->page, SPACE_PAGE) ? page : 0;
    memcpy(word, space->page + within, sizeof *word);
    return space->cached != 0;
}
