#include "proto/model/statement.h"

#include <argz.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/quantity.h"
#include "common/text.h"
#include "proto/model/limits.h"

#define LONGEST_LIMIT (3650 * DAY)

struct line {
    char text[4096];
};

static bool take_line(const char **text, struct line *line) {
    size_t length = strcspn(*text, "\n");
    bool found = **text != '\0';
    size_t kept = MIN(length, sizeof line->text - 1);
    *(char *)mempcpy(line->text, *text, kept) = '\0';
    *text += length + ((*text)[length] == '\n');
    return found;
}

/* SECONDS, or [[DAYS-]HOURS:]MINUTES:SECONDS in which a field may be empty. NEVER for a word. */
static int64_t read_time(const char *text) {
    if (!isdigit((unsigned char)*text) && *text != ':')
        return NEVER;
    int64_t days = 0;
    int64_t seconds = 0;
    for (int fields = 0; fields < 4; fields++, text++) {
        int64_t value = 0;
        for (; isdigit((unsigned char)*text); text++)
            value = MIN(10 * value + (*text - '0'), LONGEST_LIMIT / SECOND);
        if (*text == '-' && fields == 0) {
            days = value;
            continue;
        }
        seconds = 60 * seconds + value;
        if (*text != ':')
            break;
    }
    seconds += days * (DAY / SECOND);
    return seconds < LONGEST_LIMIT / SECOND ? seconds * SECOND : NEVER;
}

static bool is_listed(const struct buffer *hosts, const char *name) {
    const char *host = NULL;
    while ((host = argz_next((const char *)hosts->data, hosts->size, host)))
        if (strcmp(host, name) == 0)
            return true;
    return false;
}

bool statement_hosts(const char *text, struct buffer *hosts, struct error *error) {
    for (struct line line; take_line(&text, &line);) {
        char name[256];
        char slots[32];
        int fields = sscanf(line.text, "%255s %31[0-9]", name, slots);
        if (fields <= 0)
            continue;
        if (fields < 2 || name[0] == '-')
            return fail(error, ERROR_INVALID, "'%.80s' is not a host and its slots", line.text);
        if (!is_listed(hosts, name) && !buffer_append_string(hosts, name))
            return fail_memory(error);
    }
    return hosts->size > 0 || fail(error, ERROR_INVALID, "it names no host");
}

int64_t statement_time_limit(const char *text, const char *prefix) {
    int64_t limit = NEVER;
    for (struct line line; take_line(&text, &line);) {
        if (!starts_with(line.text, prefix))
            continue;
        char *rest = line.text;
        bool is_limit = false;
        for (const char *word; (word = strtok_r(rest, " \t,=\"'", &rest));) {
            if (is_limit)
                limit = MIN(limit, read_time(word) ?: NEVER);
            is_limit = strcmp(word, "h_rt") == 0 || strcmp(word, "s_rt") == 0;
        }
    }
    return limit;
}

/* To Grid Engine, a unit in lower case is a power of 1000. */
static uint64_t read_size(const char *text) {
    static const char units[] = "kmgt";
    char *end;
    double size = strtod(text, &end);
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    for (const char *step = units; unit && step <= unit; step++)
        size *= islower((unsigned char)*end) ? 1000 : 1024;
    return size >= 1 && size <= (double)LIMIT_MEMORY ? (uint64_t)size : 0;
}

static const char *find_setting(const char *text, const char *name, struct line *line) {
    size_t length = strlen(name);
    while (take_line(&text, line))
        if (strncmp(line->text, name, length) == 0 && line->text[length] == '=')
            return line->text + length + 1;
    return "";
}

uint32_t statement_host_slots(const char *text) {
    struct line line;
    uint64_t slots;
    const char *value = find_setting(text, "host_slots", &line);
    return quantity_parse_count(value, LIMIT_SLOTS, &slots, NULL) ? (uint32_t)slots : 0;
}

uint64_t statement_slot_memory(const char *text) {
    static const char *const limits[] = {"h_vmem", "s_vmem", "h_rss", "h_data"};
    uint64_t least = 0;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct line line;
        uint64_t size = read_size(find_setting(text, limits[i], &line));
        if (size && (!least || size < least))
            least = size;
    }
    return least;
}

bool statement_squeue(const char *text, const char *job, struct job_times *times) {
    static const char *const live[] = {"RUNNING", "CONFIGURING", "SUSPENDED",
                                       "STOPPED", "RESIZING",    "SIGNALING"};
    for (struct line line; take_line(&text, &line);) {
        char id[32];
        char state[32];
        char used[32];
        char left[32];
        if (sscanf(line.text, "%31s %31s %31s %31s", id, state, used, left) < 4 ||
            strcmp(id, job) != 0)
            continue;
        *times = (struct job_times){.is_over = true, .left = read_time(left)};
        times->used = read_time(used) == NEVER ? 0 : read_time(used);
        for (size_t i = 0; i < COUNT_OF(live); i++)
            times->is_over &= strcmp(state, live[i]) != 0;
        return true;
    }
    return false;
}
