#include "agent/marshal/trace.h"

#include <stdlib.h>
#include <string.h>

#include "agent/marshal/point.h"
#include "agent/marshal/shard.h"
#include "common/memory.h"
#include "proto/group/value.h"

/* A tracepoint is a dprintf, which stops nothing, with commands that print between these marks.
 * gdb escapes them within values. */
#define TRACE_START "\035"
#define TRACE_NEXT "\037"
#define TRACE_END "\036"

static void add_action(struct buffer *actions, char *action) {
    MUST(buffer_format(actions, " "));
    mi_quote(actions, action);
    free(action);
}

void trace_arm(struct point *point) {
    struct buffer actions = {0};
    add_action(&actions, must_format("printf \"" TRACE_START "%u %%d" TRACE_NEXT "\", $_inferior",
                                     point->gdb_number));
    for (size_t i = 0; i < BUFFER_COUNT(&point->expressions, char *); i++) {
        char *expression =
            dollars_translate(&point->owner->dollars, BUFFER_ITEMS(&point->expressions, char *)[i]);
        /* An error would otherwise leave the thread neither stopped nor running. */
        add_action(&actions, must_format("frame apply 1 -q -c %s %s",
                                         point->formats ? "printf" : "output", expression));
        add_action(&actions, must_copy("echo " TRACE_NEXT));
        free(expression);
    }
    add_action(&actions, must_copy("echo " TRACE_END));
    gdb_ask(&point->shard->gdb, NULL, NULL, "-break-commands %u%s", point->gdb_number,
            (const char *)actions.data);
    buffer_free(&actions);
}

static void append_printed(struct buffer *text, const char *printed) {
    size_t size = strlen(printed);
    MUST(buffer_format(text, "%.*s", (int)(size - (size && printed[size - 1] == '\n')), printed));
}

static void record_trace(struct shard *shard, char *fields) {
    char *inferior;
    struct point *point = point_find(shard, strtoull(strsep(&fields, TRACE_NEXT), &inferior, 10));
    struct member *member = shard_find_inferior(shard, strtoull(inferior, NULL, 10));
    if (!point || !member || !point_applies(point, member))
        return;
    struct buffer text = {0};
    if (point->formats)
        append_printed(&text, point_explain(strsep(&fields, TRACE_NEXT) ?: ""));
    for (size_t i = 0; !point->formats && i < BUFFER_COUNT(&point->expressions, char *); i++) {
        char *value = value_without_referents(strsep(&fields, TRACE_NEXT) ?: "");
        size_t size = strlen(value);
        bool is_error = size > 0 && value[size - 1] == '\n';
        value[size - is_error] = '\0';
        MUST(buffer_format(&text, "%s%s = %s%s%s", i ? ", " : "",
                           BUFFER_ITEMS(&point->expressions, char *)[i], is_error ? "<" : "",
                           is_error ? point_explain(value) : value, is_error ? ">" : ""));
        free(value);
    }
    Group__Saying saying = SAYING(TRACED, text.size ? (char *)text.data : "");
    saying.has_point = saying.has_hit = true;
    saying.point = point->number;
    saying.hit = ++point->hits[member_seat(member)];
    saying.has_verbatim = saying.verbatim = point->formats;
    member_announce_values(member, saying);
    buffer_free(&text);
}

void trace_hear_console(struct shard *shard, const char *text) {
    struct buffer *console = &shard->gdb.console;
    char *start = strstr(text, TRACE_END) ? strrchr((char *)console->data, *TRACE_START) : NULL;
    if (!start)
        return;
    record_trace(shard, start + 1);
    console->size = (size_t)(start - (char *)console->data);
}
