/* A comment at the margin of halter.h is prose, one that starts with "----" is a heading, and the
 * rest is shown as it is written. */
#include <string.h>

#include "client/manual/pages.h"
#include "client/manual/roff.h"
#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"

/* Takes the comment's other lines from *rest. */
static void write_comment(FILE *page, char *line, char **rest) {
    struct buffer text = {0};
    for (bool is_last = false; !is_last; line = is_last ? NULL : strsep(rest, "\n")) {
        char *end = strstr(line, " */");
        is_last = end || !*rest;
        if (end)
            *end = '\0';
        const char *words = line + strspn(line, "/* ");
        if (starts_with(words, "---- ")) {
            fprintf(page, ".SS %s\n", words + strlen("---- "));
            continue;
        }
        if (*words)
            MUST(buffer_format(&text, "%s%s", text.size ? " " : "", words));
        if (text.size && (is_last || !*words)) {
            fputs(".PP\n", page);
            roff_prose(page, (const char *)text.data);
            text.size = 0;
        }
    }
    buffer_free(&text);
}

/* The header is wider than a terminal, so a declaration is filled anew, with a hanging indent. */
static void write_code(FILE *page, const char *line, const char *previous) {
    size_t indent = strspn(line, " ");
    const char *code = line + indent + (starts_with(line + indent, "* ") ? 2 : 0);
    bool is_continued = indent > strlen("    ");
    if (!is_continued)
        fprintf(page, "%s\n.in 19n\n.ti %zun\n", *previous ? ".br" : ".PP", 11 + indent);
    size_t length = (size_t)((strstr(code, "/*") ?: strchr(code, '\0')) - code);
    const char *remark = code + length;
    while (length > 0 && code[length - 1] == ' ')
        length--;
    fputs("\\fB", page);
    roff_text(page, code, length, false);
    fputs(length && *remark ? "\\fR  " : "\\fR", page);
    roff_prose(page, remark);
}

/* What makes the file a header, and says nothing of the library. */
static bool is_wrapping(const char *line) {
    return (line[0] == '#' && (!starts_with(line, "#define ") || !strchr(line + 8, ' '))) ||
           starts_with(line, "extern \"C\"") || strcmp(line, "}") == 0;
}

void page_of_library(const char *folder, char *header) {
    FILE *page = roff_open(folder, "libhalter", 3, "run and debug tasks on a Halter farm, from C");
    fputs(".SH SYNOPSIS\n.B #include <halter.h>\n", page);
    roff_example(page, "cc program.c $(pkg-config --cflags --libs halter)");
    fputs(".SH DESCRIPTION\n", page);
    const char *previous = "";
    for (char *line; (line = strsep(&header, "\n"));) {
        bool is_code = *line && !starts_with(line, "/*") && !is_wrapping(line);
        if (is_code)
            write_code(page, line, previous);
        else if (starts_with(line, "/*"))
            write_comment(page, line, &header);
        previous = is_code ? line : "";
    }
    fputs(".SH SEE ALSO\n.BR halter (1),\nand c-api.md in " FURTHER_READING ".\n", page);
    roff_close(page);
}
