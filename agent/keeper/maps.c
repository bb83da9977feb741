#include "agent/keeper/maps.h"

#include <stdlib.h>
#include <string.h>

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
    char *inode = skip_word(skip_word(offset));
    size_t length = (size_t)(offset - permissions);
    struct mapping mapping = {
        .start = strtoull(line, NULL, 16),
        .end = strtoull(strchr(line, '-') + 1, NULL, 16),
        .offset = strtoull(offset, NULL, 16),
        .inode = strtoull(inode, NULL, 10),
        .protection = (memchr(permissions, 'r', length) ? PROT_READ : 0) |
                      (memchr(permissions, 'w', length) ? PROT_WRITE : 0) |
                      (memchr(permissions, 'x', length) ? PROT_EXEC : 0),
        .path = skip_word(inode),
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

void maps_parse(struct maps *maps, char *text) {
    struct buffer *mappings = &maps->mappings;
    for (char *line; (line = strsep(&text, "\n"));) {
        size_t count = BUFFER_COUNT(mappings, struct mapping);
        if (line[strspn(line, "0123456789abcdef")] == '-')
            add_mapping(mappings, line);
        else if (count > 0)
            add_detail(&BUFFER_ITEMS(mappings, struct mapping)[count - 1], line);
    }
}

void maps_read(struct maps *maps, pid_t pid, bool in_detail) {
    if (procfs_read(pid, in_detail ? "smaps" : "maps", &maps->text))
        maps_parse(maps, (char *)maps->text.data);
}

static int compare_with_mapping(const void *key, const void *element) {
    uint64_t address = *(const uint64_t *)key;
    const struct mapping *mapping = element;
    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address, int protection) {
    size_t count = BUFFER_COUNT(&maps->mappings, struct mapping);
    const struct mapping *mapping =
        count ? bsearch(&address, maps->mappings.data, count, sizeof *mapping, compare_with_mapping)
              : NULL;
    return mapping && (mapping->protection & protection) == protection ? mapping : NULL;
}

void maps_free(struct maps *maps) {
    buffer_free(&maps->mappings);
    buffer_free(&maps->text);
}
