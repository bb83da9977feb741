#include "client/debugger/wording.h"

#include <string.h>

#include "common/memory.h"
#include "common/text.h"

void wording_append_place(struct buffer *text, const Group__Place *place) {
    const char *function = *place->function ? place->function : "??";
    MUST(place->line    ? buffer_format(text, "%s at %s:%u", function, place->file, place->line)
         : *place->file ? buffer_format(text, "%s in %s", function, place->file)
                        : buffer_format(text, "%s", function));
    MUST(!place->turn || buffer_format(text, ", outer call %u", place->turn));
    MUST(!place->source || buffer_format(text, "\n%u\t%s", place->line, place->source));
}

static bool is_thread(const Group__Saying *saying) {
    return saying->subject && starts_with(saying->subject, "thread ");
}

bool wording_is_variable(const Group__Saying *saying) {
    return saying->subject && !is_thread(saying);
}

void wording_append(struct buffer *text, const Group__Saying *saying) {
    MUST(buffer_format(text, "%s", ""));
    if (saying->has_hit && !saying->verbatim)
        MUST(buffer_format(text, "Tracepoint %u, pass %llu%s", saying->point,
                           (unsigned long long)saying->hit, *saying->text ? ": " : ""));
    if (saying->subject)
        MUST(buffer_format(text, "%s%s", saying->subject,
                           wording_is_variable(saying) && saying->kind != GROUP__SAYING__KIND__ERROR
                               ? " = "
                               : ": "));
    MUST(buffer_format(text, "%s", saying->text));
    bool has_said_where = saying->has_point && saying->kind == GROUP__SAYING__KIND__VALUE;
    if (saying->place && !wording_is_variable(saying) && !has_said_where) {
        MUST(buffer_format(text, "%s", !*saying->text ? "" : *saying->text == '#' ? " " : ", "));
        wording_append_place(text, saying->place);
    }
}
