#include "agent/mpi/pmi.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/text.h"

static const char *const openings[PMI_COMMANDS] = {
    [PMI_INIT] = "cmd=init",
    [PMI_GET_MAXES] = "cmd=get_maxes",
    [PMI_GET_APPNUM] = "cmd=get_appnum",
    [PMI_GET_UNIVERSE_SIZE] = "cmd=get_universe_size",
    [PMI_GET_MY_KVSNAME] = "cmd=get_my_kvsname",
    [PMI_PUT] = "cmd=put",
    [PMI_GET] = "cmd=get",
    [PMI_BARRIER_IN] = "cmd=barrier_in",
    [PMI_FINALIZE] = "cmd=finalize",
    [PMI_ABORT] = "cmd=abort",
    [PMI_PUBLISH_NAME] = "cmd=publish_name",
    [PMI_UNPUBLISH_NAME] = "cmd=unpublish_name",
    [PMI_LOOKUP_NAME] = "cmd=lookup_name",
    [PMI_SPAWN] = "mcmd=spawn",
    [PMI_HALTER_LINE] = "cmd=halter_line",
    [PMI_HALTER_ENTER] = "cmd=halter_enter",
    [PMI_HALTER_RETURN] = "cmd=halter_return",
    [PMI_HALTER_ABORT] = "cmd=halter_abort",
};

static bool read_command(const char *word, struct pmi_request *request, struct error *error) {
    for (request->command = 0; request->command < PMI_COMMANDS; request->command++)
        if (strcmp(word, openings[request->command]) == 0)
            return true;
    size_t length = 0;
    while (length < PMI_KEY_MAX && isgraph((unsigned char)word[length]))
        length++;
    return fail(error, ERROR_PROTOCOL, "'%.*s' is no request", (int)length, word);
}

static bool read_text(const char *name, const char *text, char *room, size_t size,
                      struct error *error) {
    return memccpy(room, text, '\0', size) ||
           fail(error, ERROR_LIMIT, "a %s is longer than %zu bytes", name, size - 1);
}

/* Attributes that say nothing new, such as the name of the one store, are passed over. */
static bool read_attribute(const char *name, const char *text, struct pmi_request *request,
                           struct error *error) {
    if (strcmp(name, "key") == 0)
        return read_text(name, text, request->key, sizeof request->key, error);
    const struct {
        const char *name;
        int32_t *place;
    } numbers[] = {
        {"pmi_version", &request->version}, {"exitcode", &request->exit_code},
        {"rank", &request->rank},           {"thread", &request->thread},
        {"built_in", &request->built_in},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (strcmp(name, numbers[i].name) != 0)
            continue;
        char *end;
        long long number = strtoll(text, &end, 10);
        if (end == text || *end || number < INT32_MIN || number > INT32_MAX)
            return fail(error, ERROR_PROTOCOL, "its %s is not a number", name);
        *numbers[i].place = (int32_t)number;
    }
    return true;
}

bool pmi_parse(const char *line, size_t size, struct pmi_request *request, struct error *error) {
    char copy[PMI_LINE_MAX];
    if (size >= sizeof copy)
        return fail(error, ERROR_LIMIT, "a line is longer than %zu bytes", sizeof copy - 1);
    if (memchr(line, '\0', size) || memchr(line, '\n', size))
        return fail(error, ERROR_PROTOCOL, "a line is not text");
    *(char *)mempcpy(copy, line, size) = '\0';

    *request = (struct pmi_request){0};
    char *rest = copy + strspn(copy, " ");
    if (!read_command(strsep(&rest, " "), request, error))
        return false;
    /* A value or a message may have spaces, and so comes last. */
    while (rest && !starts_with(rest, "message=") && !starts_with(rest, "error_msg=")) {
        if (starts_with(rest, "value="))
            return read_text("value", strchr(rest, '=') + 1, request->value, sizeof request->value,
                             error);
        char *text = strsep(&rest, " ");
        const char *name = strsep(&text, "=");
        if (text && !read_attribute(name, text, request, error))
            return false;
    }
    return true;
}

bool pmi_map_ranks(const uint32_t *counts, size_t nodes, char value[PMI_VALUE_MAX]) {
    size_t length = (size_t)(stpcpy(value, "(vector") - value);
    for (size_t first = 0, end = 0; first < nodes; first = end) {
        while (end < nodes && counts[end] == counts[first])
            end++;
        length += (size_t)snprintf(value + length, PMI_VALUE_MAX - length, ",(%zu,%zu,%u)%s", first,
                                   end - first, counts[first], end == nodes ? ")" : "");
        if (length >= PMI_VALUE_MAX)
            return false;
    }
    return true;
}
