#include "agent/examiner/space.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/memory.h"

static char *skip_word(char *text) {
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void add_mapping(struct buffer *mappings, char *line) {
    char *permissions = skip_word(line);
    char *offset = skip_word(permissions);
    size_t length = (size_t)(offset - permissions);
    struct mapping mapping = {
        .start = strtoull(line, NULL, 16),
        .end = strtoull(strchr(line, '-') + 1, NULL, 16),
        .offset = strtoull(offset, NULL, 16),
        .protection = (memchr(permissions, 'r', length) ? PROT_READ : 0) |
                      (memchr(permissions, 'w', length) ? PROT_WRITE : 0) |
                      (memchr(permissions, 'x', length) ? PROT_EXEC : 0),
        .path = skip_word(skip_word(skip_word(offset))),
    };
    MUST(buffer_append(mappings, &mapping, sizeof mapping));
}

/* LABEL: VALUE */
static void add_detail(struct mapping *mapping, char *line) {
    const char *label = strsep(&line, ":");
    if (line && (strcmp(label, "Anonymous") == 0 || strcmp(label, "Swap") == 0))
        mapping->is_changed |= strtoull(line, NULL, 10) > 0;
    else if (line && strcmp(label, "VmFlags") == 0)
        mapping->is_secret = strstr(line, " dd") || strstr(line, " io");
}

void space_parse(char *text, struct buffer *mappings) {
    for (char *line; (line = strsep(&text, "\n"));) {
        size_t count = BUFFER_COUNT(mappings, struct mapping);
        if (line[strspn(line, "0123456789abcdef")] == '-')
            add_mapping(mappings, line);
        else if (count > 0)
            add_detail(&BUFFER_ITEMS(mappings, struct mapping)[count - 1], line);
    }
}

void space_open(struct space *space, pid_t thread, int memory, bool in_detail) {
    *space = (struct space){.thread = thread, .memory = memory};
    if (procfs_read(thread, in_detail ? "smaps" : "maps", &space->text))
        space_parse((char *)space->text.data, &space->mappings);
}

void space_close(struct space *space) {
    buffer_free(&space->mappings);
    buffer_free(&space->text);
}

static int compare_with_mapping(const void *key, const void *element) {
    uint64_t address = *(const uint64_t *)key;
    const struct mapping *mapping = element;
    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *space_find(const struct space *space, uint64_t address, int protection) {
    size_t count = BUFFER_COUNT(&space->mappings, struct mapping);
    const struct mapping *mapping = count ? bsearch(&address, space->mappings.data, count,
                                                    sizeof *mapping, compare_with_mapping)
                                          : NULL;
    return mapping && (mapping->protection & protection) == protection ? mapping : NULL;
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
