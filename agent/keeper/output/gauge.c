#include "agent/keeper/output/gauge.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"

#define TELLING_INTERVAL (250 * MILLISECOND)

#define PREFIX "progress:"
#define BLANKS " \t\r"

void gauge_set(struct gauge *gauge, int32_t progress, const char *activity, size_t length) {
    if (length > GAUGE_ACTIVITY_SIZE)
        length = utf8_prefix(activity, GAUGE_ACTIVITY_SIZE);
    progress = progress < 0 ? gauge->progress : MIN(progress, GAUGE_FULL);
    if (progress == gauge->progress && length == strlen(gauge->activity) &&
        (length == 0 || memcmp(gauge->activity, activity, length) == 0))
        return;
    gauge->has_changed = true;
    gauge->progress = progress;
    if (length > 0)
        memcpy(gauge->activity, activity, length);
    gauge->activity[length] = '\0';
}

/* "40", "12.5%" or "3/8", as a whole word. Moves *text past it, if it is there. */
static int32_t parse_progress(const char **text) {
    if (!isdigit((unsigned char)(*text)[**text == '.']))
        return GAUGE_UNKNOWN;
    char *end;
    double part = strtod(*text, &end);
    double whole = 100;
    if (end[0] == '/' && isdigit((unsigned char)end[1]))
        whole = strtod(end + 1, &end);
    else if (end[strspn(end, BLANKS)] == '%')
        end = strchr(end, '%') + 1;
    if (!strchr(BLANKS, *end) || whole == 0)
        return GAUGE_UNKNOWN;
    *text = end + strspn(end, BLANKS);
    return part < whole ? (int32_t)(part / whole * GAUGE_FULL + 0.5) : GAUGE_FULL;
}

static void read_line(struct gauge *gauge, const char *line) {
    line += strspn(line, BLANKS); /* Fortran's `write (unit, *)` starts with one */
    if (!starts_with(line, PREFIX))
        return;
    line += strlen(PREFIX);
    line += strspn(line, BLANKS);
    int32_t progress = parse_progress(&line);
    size_t length = strlen(line);
    while (length > 0 && strchr(BLANKS, line[length - 1]))
        length--;
    gauge_set(gauge, progress, line, length);
}

void gauge_read(struct gauge *gauge, const void *bytes, size_t size) {
    for (const char *rest = bytes; size > 0;) {
        const char *newline = memchr(rest, '\n', size);
        size_t length = newline ? (size_t)(newline - rest) : size;
        size_t kept = MIN(length, sizeof gauge->line - 1 - gauge->line_size);
        memcpy(gauge->line + gauge->line_size, rest, kept);
        gauge->line_size += kept;
        if (!newline)
            return;
        gauge->line[gauge->line_size] = '\0';
        gauge->line_size = 0;
        read_line(gauge, gauge->line);
        rest += length + 1;
        size -= length + 1;
    }
}

bool gauge_is_due(struct gauge *gauge, int64_t now) {
    if (!gauge->has_changed || now < gauge->next_telling)
        return false;
    gauge->has_changed = false;
    gauge->next_telling = now + TELLING_INTERVAL;
    return true;
}

void gauge_show(struct gauge *gauge, Wire__Status *status) {
    status->has_progress = gauge->progress != GAUGE_UNKNOWN;
    status->progress = gauge->progress;
    status->activity = gauge->activity[0] ? gauge->activity : NULL;
}
