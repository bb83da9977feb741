#include "client/cli/submit/lines.h"

#include <errno.h>
#include <string.h>

#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "common/text.h"

#define UTF8_MARK "\xef\xbb\xbf"

/* Lists that were joined with cat have a mark at the start of each. */
static bool end_line(struct lines *lines, struct error *error) {
    MUST(buffer_append(&lines->line, "", 1));
    const char *line = (const char *)lines->line.data;
    lines->line.size = 0;
    if (!lines->nul_separated && starts_with(line, UTF8_MARK))
        line += strlen(UTF8_MARK);
    bool is_blank = !line[lines->nul_separated ? 0 : strspn(line, " \t")];
    if (!is_blank && !lines->visit(lines->context, line, error))
        return false;
    lines->ended++;
    return true;
}

static bool is_break(const struct lines *lines, char byte) {
    return byte == '\0' || (!lines->nul_separated && (byte == '\n' || byte == '\r'));
}

static bool split(struct lines *lines, const char *text, size_t size, struct error *error) {
    for (const char *end = text + size; text < end; text++) {
        const char *start = text;
        while (text < end && !is_break(lines, *text))
            text++;
        size_t length = (size_t)(text - start);
        if (lines->line.size + length > lines->longest)
            return fail(error, ERROR_LIMIT, "it is over the limit of %s",
                        quantity_size(lines->longest).text);
        MUST(buffer_append(&lines->line, start, length));
        bool completes_crlf = lines->after_return && length == 0 && *text == '\n';
        lines->after_return = text < end && *text == '\r';
        if (text == end)
            break;
        if (*text == '\0' && !lines->nul_separated)
            return fail(error, ERROR_INVALID,
                        "it has a NUL byte: save the list as UTF-8 text, or give -0 if NULs "
                        "separate its items");
        if (!completes_crlf && !end_line(lines, error))
            return false;
    }
    return true;
}

/* Half a character waits for its other half. */
static bool decode(struct lines *lines, bool is_last, struct error *error) {
    for (int trouble = E2BIG; trouble == E2BIG && lines->undecoded.size > 0;) {
        char text[4 * KIB];
        char *from = (char *)lines->undecoded.data;
        size_t left = lines->undecoded.size;
        char *to = text;
        size_t room = sizeof text;
        trouble = iconv(lines->decoder, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
        buffer_consume(&lines->undecoded, lines->undecoded.size - left);
        if (!split(lines, text, sizeof text - room, error))
            return false;
        if (trouble == EILSEQ || (trouble == EINVAL && is_last))
            return fail(error, ERROR_INVALID, "the list starts as UTF-16, but is broken here");
    }
    return true;
}

static bool learn_encoding(struct lines *lines, struct error *error) {
    const struct buffer *start = &lines->undecoded;
    lines->knows_encoding = true;
    if (lines->nul_separated || start->size < 2 ||
        (memcmp(start->data, "\xff\xfe", 2) != 0 && memcmp(start->data, "\xfe\xff", 2) != 0))
        return true;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1)
        return fail_errno(error, "cannot read UTF-16");
    lines->decoder = decoder;
    return true;
}

static bool pass_on(struct lines *lines, bool is_last, struct error *error) {
    if (lines->decoder)
        return decode(lines, is_last, error);
    size_t size = lines->undecoded.size;
    lines->undecoded.size = 0;
    return size == 0 || split(lines, (const char *)lines->undecoded.data, size, error);
}

bool lines_take(struct lines *lines, const void *bytes, size_t size, struct error *error) {
    bool is_last = size == 0;
    MUST(buffer_append(&lines->undecoded, bytes, size));
    if (!lines->knows_encoding && lines->undecoded.size < 2 && !is_last)
        return true;
    return (lines->knows_encoding || learn_encoding(lines, error)) &&
           pass_on(lines, is_last, error) &&
           (!is_last || lines->line.size == 0 || end_line(lines, error));
}

void lines_free(struct lines *lines) {
    if (lines->decoder)
        iconv_close(lines->decoder);
    buffer_free(&lines->undecoded);
    buffer_free(&lines->line);
}
