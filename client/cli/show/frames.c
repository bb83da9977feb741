#include "client/cli/show/frames.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/cli/show/excerpt.h"
#include "client/cli/text.h"
#include "common/memory.h"

enum {
    LONGEST_NAME = 64, /* before its templates' arguments are dropped */
};

/* Brackets that do not pair up are an operator's, and then the name is left alone. */
static char *shorten(const char *name) {
    char *shorter = must_copy(name);
    size_t length = 0;
    int depth = 0;
    for (const char *next = name; *next && depth >= 0; next++) {
        depth -= *next == '>';
        if (depth == 0)
            shorter[length++] = *next;
        depth += *next == '<';
    }
    shorter[length] = '\0';
    if (depth != 0 || strlen(name) <= LONGEST_NAME)
        must_replace(&shorter, name);
    return shorter;
}

/* As the user would type it from here. */
static char *localize(const char *file) {
    char here[PATH_MAX];
    char real[PATH_MAX];
    if (file[0] != '/' || !realpath(file, real) || !getcwd(here, sizeof here))
        return must_copy(file);
    size_t length = strlen(here);
    bool is_within = strncmp(real, here, length) == 0 && real[length] == '/';
    return must_copy(is_within ? real + length + 1 : real);
}

/* A probe stands in for the function that the program called, and is of no interest itself. */
static bool is_in_probe(const halter_frame *frame) {
    static const char prefix[] = "halter-probe-";
    return frame->module && strncmp(basename(frame->module), prefix, strlen(prefix)) == 0;
}

char *frames_describe(const halter_frame *frame, bool in_full) {
    char *name = !frame->function ? NULL
                 : in_full        ? must_copy(frame->function)
                                  : shorten(frame->function);
    const char *module = frame->module ? basename(frame->module) : "no known file";
    const char *inlined = frame->inlined ? " (inlined)" : "";
    char *text;
    if (frame->file && (in_full || frame->kind != HALTER_FRAME_RUNTIME)) {
        char *file = localize(frame->file);
        text = must_format("%s at %s:%u%s", name ?: "code", file, frame->line, inlined);
        free(file);
    } else if (name) {
        text = frame->inlined || (!in_full && is_in_probe(frame))
                   ? must_format("%s%s", name, inlined)
                   : must_format("%s in %s", name, module);
    } else if (frame->address || !frame->module) {
        text = must_format("0x%" PRIx64 " in %s", frame->address, module);
    } else {
        text = must_format("somewhere in %s", module);
    }
    free(name);
    return text;
}

const halter_frame *frames_culprit(const halter_stack *stack) {
    const halter_frame *innermost = NULL;
    for (const halter_frame *const *frame = stack->frames; *frame; frame++) {
        if ((*frame)->kind == HALTER_FRAME_PROGRAM && (*frame)->file)
            return *frame;
        if ((*frame)->kind == HALTER_FRAME_PROGRAM && (*frame)->module && !innermost)
            innermost = *frame;
    }
    return innermost;
}

static bool is_same_text(const char *a, const char *b) {
    return strcmp(a ?: "", b ?: "") == 0;
}

static bool is_same_place(const halter_frame *a, const halter_frame *b) {
    return is_same_text(a->module, b->module) && is_same_text(a->function, b->function) &&
           a->line == b->line && (a->function || a->address == b->address);
}

bool frames_are_alike(const halter_stack *a, const halter_stack *b) {
    size_t i = 0;
    while (a->frames[i] && b->frames[i] && is_same_place(a->frames[i], b->frames[i]))
        i++;
    return !a->frames[i] && !b->frames[i] && is_same_text(a->program, b->program);
}

/* Frames that take one line together. */
struct passage {
    const halter_frame *const *end;
    const halter_frame *shown; /* the outermost with a name: it is what the program called */
    uint64_t depth;
};

/* A bare address is worth a line only where somebody may look it up. */
static bool joins(const halter_frame *first, const halter_frame *next, struct frames_style style) {
    if (next->kind != first->kind)
        return false;
    if (first->kind == HALTER_FRAME_RECURSION)
        return true;
    if (style.lines == 0 || next->skipped)
        return false;
    if (!is_same_text(first->module, next->module))
        return is_in_probe(next);
    return first->kind != HALTER_FRAME_PROGRAM ||
           (!style.blames && !first->function && !next->function);
}

static struct passage find_passage(const halter_frame *const *first, struct frames_style style) {
    struct passage passage = {first + 1, *first, 1};
    for (; *passage.end && joins(*first, *passage.end, style); passage.end++) {
        passage.depth += 1 + (uint64_t)(*passage.end)->skipped;
        if ((*passage.end)->function)
            passage.shown = *passage.end;
    }
    return passage;
}

static void print_passage(struct passage passage, uint64_t number, bool is_culprit,
                          struct frames_style style) {
    const halter_frame *frame = passage.shown;
    if (frame->kind == HALTER_FRAME_RECURSION) {
        console_line(style.descriptor, COLOUR_FAINT, "    ...   recursion: %s, at the lines above",
                     text_count(passage.depth, "more frame").text);
        return;
    }
    char label[48];
    if (passage.depth > 1)
        snprintf(label, sizeof label, "#%" PRIu64 "-%" PRIu64, number, number + passage.depth - 1);
    else
        snprintf(label, sizeof label, "#%" PRIu64, number);
    char *text = frames_describe(frame, style.lines == 0);
    bool is_own = frame->kind == HALTER_FRAME_PROGRAM && frame->file;
    enum colour colour = is_culprit ? COLOUR_BOLD : is_own ? COLOUR_NONE : COLOUR_FAINT;
    console_line(style.descriptor, colour, "  %c %-5s %s", is_culprit ? '>' : ' ', label, text);
    free(text);

    char *source = is_culprit ? excerpt_read(frame) : NULL;
    if (source)
        console_line(style.descriptor, COLOUR_YELLOW, "          %u | %s", frame->line, source);
    free(source);
}

bool frames_print(const halter_stack *stack, struct frames_style style) {
    const halter_frame *culprit = style.blames ? frames_culprit(stack) : NULL;
    uint64_t number = 0;
    unsigned lines = 0;
    for (const halter_frame *const *frame = stack->frames; *frame;) {
        struct passage passage = find_passage(frame, style);
        if ((*frame)->kind == HALTER_FRAME_STARTUP && style.lines > 0)
            return true;
        if (style.lines > 0 && lines++ >= style.lines && !culprit) {
            console_line(style.descriptor, COLOUR_FAINT, "    ...");
            return false;
        }
        if ((*frame)->skipped && (*frame)->kind == HALTER_FRAME_RECURSION)
            passage.depth += (*frame)->skipped;
        else if ((*frame)->skipped)
            console_line(style.descriptor, COLOUR_FAINT, "    ...   %s",
                         text_count((*frame)->skipped, "more frame").text);
        number += (*frame)->kind == HALTER_FRAME_RECURSION ? 0 : (*frame)->skipped;
        print_passage(passage, number, *frame == culprit, style);
        culprit = *frame == culprit ? NULL : culprit;
        number += passage.depth;
        frame = passage.end;
    }
    if (stack->truncated || !stack->frames[0])
        console_line(style.descriptor, COLOUR_FAINT, "    ...   %s",
                     stack->frames[0] ? "the rest was not read" : "its frames could not be read");
    return true;
}

json_t *frames_json_one(const halter_frame *frame) {
    static const char *const kinds[] = {"program", "runtime", "startup", "recursion"};
    const struct field fields[] = {
        {"function", listing_json_text(frame->function)},
        {"file", listing_json_text(frame->file)},
        {"line", listing_json_integer(frame->line > 0, frame->line)},
        {"module", listing_json_text(frame->module)},
        {"address", frame->address ? json_sprintf("0x%" PRIx64, frame->address) : json_null()},
        {"inlined", json_boolean(frame->inlined)},
        {"kind", json_string(kinds[frame->kind])},
        {"skipped", json_integer(frame->skipped)},
        {0},
    };
    return listing_json_object(fields);
}

json_t *frames_json(const halter_stack *stack) {
    json_t *frames = json_array();
    for (size_t i = 0; stack && stack->frames[i]; i++)
        MUST(json_array_append_new(frames, frames_json_one(stack->frames[i])) == 0);
    return frames;
}
