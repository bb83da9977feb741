#include "coordinator/alloc/system.h"

#include <stdio.h>
#include <string.h>

#include "common/memory.h"

enum {
    LAST_LINES = 3
};

const struct system *system_get(Wire__BatchSystem system) {
    return system == WIRE__BATCH_SYSTEM__SLURM ? &system_slurm : &system_sge;
}

void system_add(struct buffer *words, const char *const *list) {
    for (; *list; list++)
        MUST(buffer_append_string(words, *list));
}

/* A site's wrapper may print more than the id, and Slurm may add ";CLUSTER" to it. */
bool system_read_id(const char *answer, char id[SYSTEM_ID_SIZE]) {
    bool found = false;
    for (const char *line = answer; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        int length = (int)strspn(line, "0123456789");
        if (length > 0 && length < SYSTEM_ID_SIZE && strchr(";\n", line[length])) {
            snprintf(id, SYSTEM_ID_SIZE, "%.*s", length, line);
            found = true;
        }
    }
    return found;
}

static bool is_blank(char c) {
    return (unsigned char)c <= ' ';
}

void system_last_words(const char *text, char *line, size_t size) {
    const char *end = strchr(text, '\0');
    while (end > text && is_blank(end[-1]))
        end--;
    const char *start = end;
    for (int lines = 0; start > text && (size_t)(end - start) < size - 1; start--)
        if (start[-1] == '\n' && !is_blank(*start) && ++lines == LAST_LINES)
            break;

    size_t length = 0;
    for (; start < end; start++) {
        if (!is_blank(*start))
            line[length++] = *start;
        else if (length > 0 && line[length - 1] != ' ')
            line[length++] = ' ';
    }
    line[length] = '\0';
}
