#include "agent/marshal/place.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

#define LARGEST_SOURCE (16 * MIB)

enum {
    WIDEST_LINE = 400,
};

static char *read_line(const char *path, uint64_t number) {
    struct buffer contents = {0};
    struct stat status;
    char *line = NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        file_read(path, LARGEST_SOURCE, &contents, NULL))
        line = (char *)contents.data;
    for (; line && number > 1; number--)
        strsep(&line, "\n");
    if (line)
        line = must_format("%.*s", (int)MIN(strcspn(line, "\r\n"), WIDEST_LINE), line);
    buffer_free(&contents);
    return line;
}

/* Hundreds of tasks stop at the same line, one after another. */
static char *copy_line(const char *path, uint64_t number) {
    static struct {
        char *path;
        uint64_t number;
        char *line;
    } last;
    if (!last.path || last.number != number || strcmp(last.path, path) != 0) {
        must_replace(&last.path, path);
        last.number = number;
        free(last.line);
        last.line = read_line(path, number);
    }
    return must_copy(last.line);
}

const char *place_function(const struct mi_value *frame) {
    return mi_is(frame, "func", "??") ? "" : mi_text(frame, "func") ?: "";
}

Group__Place *place_new(const struct mi_value *frame, bool with_source) {
    Group__Place *place = NEW(Group__Place);
    group__place__init(place);
    place->function = must_copy(place_function(frame));
    place->file = must_copy(basename(mi_text(frame, "file") ?: mi_text(frame, "from") ?: ""));
    place->line = (uint32_t)mi_number(frame, "line");
    const char *path = mi_text(frame, "fullname");
    place->path = must_copy(path);
    if (with_source && path)
        place->source = copy_line(path, place->line);
    return place;
}

Group__Place *place_copy(const Group__Place *place) {
    if (!place)
        return NULL;
    Group__Place *copy = NEW(Group__Place);
    *copy = *place;
    char **texts[] = {&copy->function, &copy->file, &copy->source, &copy->path};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = must_copy(*texts[i]);
    return copy;
}

void place_free(Group__Place *place) {
    if (!place)
        return;
    free(place->function);
    free(place->file);
    free(place->source);
    free(place->path);
    free(place);
}
