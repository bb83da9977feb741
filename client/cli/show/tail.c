#include "client/cli/show/tail.h"

#include <string.h>

#include "client/cli/console.h"
#include "client/cli/text.h"
#include "client/cli/transfer.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    TAIL_LINES = 5,
    TAIL_BYTES = 1000,
    SEARCHED_BYTES = 16 * KIB, /* for those, behind a runtime's appendices */
};

static bool collect(void *tail, const char *bytes, size_t size) {
    MUST(buffer_append(tail, bytes, size));
    return true;
}

/* Prints the last `count` lines before `end`, leaving out blank ones. A carriage return ends a line
 * too, for programs that draw their own progress. */
static void print_last_lines(int descriptor, const char *start, const char *end, unsigned count) {
    while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    if (end == start || count == 0)
        return;
    const char *line = end;
    while (line > start && line[-1] != '\n' && line[-1] != '\r')
        line--;
    print_last_lines(descriptor, start, line, count - 1);
    struct buffer text = {0};
    text_append_harmless(&text, line, (size_t)(end - line), SIZE_MAX);
    console_line(descriptor, COLOUR_NONE, "  | %s", (const char *)text.data);
    buffer_free(&text);
}

static bool starts_appendix(const char *line) {
    static const char *const headings[] = {
        "Backtrace for this error:\n",
        "Error termination. Backtrace:\n",
        "Shadow bytes around the buggy address:\n",
        "Shadow byte legend (",
    };
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (starts_with(line, headings[i]))
            return true;
    return false;
}

/* gfortran and AddressSanitizer follow what went wrong with lines enough to push it out of sight.
 * The text ends with a NUL. Returns its new end. */
static char *drop_appendices(char *text, const char *end) {
    char *kept = text;
    bool is_appendix = false;
    for (const char *line = text, *next; line < end; line = next) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        next = newline ? newline + 1 : end;
        bool goes_on = strspn(line, " \t#") > 0 || strncmp(line, "=>", 2) == 0;
        is_appendix = starts_appendix(line) || (is_appendix && goes_on);
        if (!is_appendix)
            kept = (char *)memmove(kept, line, (size_t)(next - line)) + (next - line);
    }
    return kept;
}

void tail_print(int descriptor, halter_task *task) {
    uint64_t size = halter_task_output_size(task, HALTER_STDERR);
    halter_read_options options = {.channel = HALTER_STDERR,
                                   .offset = size - MIN(size, SEARCHED_BYTES)};
    struct buffer tail = {0};
    if (size > 0 && transfer(task, &options, SEARCHED_BYTES, (struct receiver){collect, &tail})) {
        MUST(buffer_append(&tail, "", 1));
        char *text = (char *)tail.data;
        char *end = drop_appendices(text, text + tail.size - 1);
        text = end - MIN(end - text, TAIL_BYTES);
        for (char *tab = text; (tab = memchr(tab, '\t', (size_t)(end - tab)));)
            *tab = ' ';
        print_last_lines(descriptor, text, end, TAIL_LINES);
    }
    buffer_free(&tail);
}
