#include "client/cli/show/excerpt.h"

#include <string.h>
#include <sys/stat.h>

#include "client/cli/text.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/text.h"

#define LARGEST_SOURCE (16 * MIB)
#define BYTE_ORDER_MARK "\uFEFF"

enum {
    WIDEST_LINE = 120
};

static bool is_as_built(const halter_frame *frame) {
    struct stat status;
    if (stat(frame->file, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int64_t modified = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / 1000;
    return (double)modified / SECOND <= frame->build_time;
}

static char *copy_line(char *text, unsigned number) {
    if (starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    for (; text && number > 1; number--)
        strsep(&text, "\n");
    if (!text)
        return NULL;
    text += strspn(text, " \t");
    text[strcspn(text, "\r\n")] = '\0';
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    struct buffer line = {0};
    text_append_harmless(&line, text, strlen(text), WIDEST_LINE);
    char *copy = line.size > 0 ? must_copy((const char *)line.data) : NULL;
    buffer_free(&line);
    return copy;
}

char *excerpt_read(const halter_frame *frame) {
    struct buffer contents = {0};
    char *line = NULL;
    if (frame->file && frame->file[0] == '/' && frame->line > 0 && is_as_built(frame) &&
        file_read(frame->file, LARGEST_SOURCE, &contents, NULL))
        line = copy_line((char *)contents.data, frame->line);
    buffer_free(&contents);
    return line;
}
