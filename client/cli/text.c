#include "client/cli/text.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"

enum {
    LAST_CHARACTER = 0x10ffff,
    ELLIPSIS_WIDTH = 3,
};

/* The length of the character that starts at `bytes`, or 0 if none does. */
static size_t decode(const char *bytes, size_t size, wchar_t *character) {
    size_t length = mbrtowc(character, bytes, size, &(mbstate_t){0});
    return length <= size && *character <= LAST_CHARACTER ? length : 0;
}

/* These have no width, and show the rest of the line backwards. */
static bool turns_direction(wchar_t character) {
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Appends the first character, adds to *columns, and returns how many bytes it was. */
static size_t append_character(struct buffer *text, const char *bytes, size_t size,
                               size_t *columns) {
    wchar_t character;
    size_t length = decode(bytes, size, &character);
    int width = length && !turns_direction(character) ? wcwidth(character) : -1;
    if (width >= 0) {
        MUST(buffer_append(text, bytes, length));
        *columns += (size_t)width;
        return length;
    }
    size_t before = text->size;
    if (*bytes == '\n' || *bytes == '\t')
        MUST(buffer_append(text, *bytes == '\n' ? "\\n" : "\\t", 2));
    else
        MUST(buffer_format(text, "\\x%02x", (unsigned char)*bytes));
    *columns += text->size - before;
    return 1;
}

size_t text_append_harmless(struct buffer *text, const char *bytes, size_t size, size_t width) {
    size_t columns = 0;
    size_t cut_size = text->size;
    size_t cut_columns = 0;
    for (size_t done = 0; done < size && columns <= width;) {
        done += append_character(text, bytes + done, size - done, &columns);
        if (columns + ELLIPSIS_WIDTH <= width) {
            cut_size = text->size;
            cut_columns = columns;
        }
    }
    bool cut = columns > width;
    if (cut)
        text->size = cut_size;
    MUST(buffer_format(text, "%s", cut ? "..." : ""));
    return cut ? cut_columns + ELLIPSIS_WIDTH : columns;
}

void text_append_utf8(struct buffer *text, const char *string) {
    for (const char *end = string + strlen(string); string < end;) {
        wchar_t character;
        size_t length = decode(string, (size_t)(end - string), &character);
        MUST(length ? buffer_append(text, string, length) : buffer_append(text, "\uFFFD", 3));
        string += MAX(length, 1);
    }
    MUST(buffer_format(text, "%s", ""));
}

char *text_ids(const char *ids, size_t width) {
    const char *comma = strlen(ids) > width ? memrchr(ids, ',', width) : NULL;
    return comma ? must_format("%.*s,...", (int)(comma - ids), ids) : must_format("%s", ids);
}

struct phrase text_count(uint64_t count, const char *noun) {
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s%s", count, noun, plural(count));
    return phrase;
}

struct phrase text_signal(int number) {
    struct phrase phrase;
    const char *name = sigabbrev_np(number);
    if (name)
        snprintf(phrase.text, sizeof phrase.text, "SIG%s", name);
    else
        snprintf(phrase.text, sizeof phrase.text, "SIGRTMIN%+d", number - SIGRTMIN);
    return phrase;
}

struct phrase text_date(double time) {
    struct phrase phrase = {""};
    struct tm fields;
    if (localtime_r(&(time_t){(time_t)time}, &fields))
        strftime(phrase.text, sizeof phrase.text, "%F %T", &fields);
    return phrase;
}

struct phrase text_elapsed(double start, double end) {
    int64_t until = end > 0 ? (int64_t)(end * SECOND) : clock_wall();
    /* The start was read from another machine's clock, which may be ahead. */
    int64_t elapsed = MAX(until - (int64_t)(start * SECOND), 0);
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s", quantity_duration(elapsed).text);
    return phrase;
}
