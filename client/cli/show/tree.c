#include "client/cli/show/tree.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/cli/show/frames.h"
#include "client/cli/text.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    WIDEST_IDS = 32,
};

/* A branch on the way from a root to the one being printed. */
struct level {
    size_t margin; /* its children's share of the drawing */
    size_t children;
    size_t children_seen;
    bool is_odd;
};

struct drawing {
    int ids_width;
    struct buffer margin;
    struct buffer levels; /* the first is above the roots */
};

/* A set that would push the tree off the screen is cut at a comma, and counted. */
static char *label_ids(const char *ids, uint64_t count) {
    if (strlen(ids) <= WIDEST_IDS)
        return must_format("[%s]", ids);
    char *cut = text_ids(ids, WIDEST_IDS / 2);
    char *label = must_format("[%s %" PRIu64 " tasks]", cut, count);
    free(cut);
    return label;
}

static int measure_ids(const halter_stacks *stacks) {
    size_t widest = 0;
    const halter_branch *branch;
    for (size_t i = 0; (branch = halter_stacks_branch(stacks, i)); i++) {
        char *ids = label_ids(branch->tasks, branch->count);
        widest = MAX(widest, strlen(ids));
        free(ids);
    }
    return (int)widest;
}

/* How many branches after this one only go on through the same file without names. */
static size_t count_nameless(const halter_stacks *stacks, size_t index) {
    const halter_branch *first = halter_stacks_branch(stacks, index);
    size_t count = 0;
    for (const halter_branch *last = first, *next;
         last->frame && !last->frame->function && last->frame->module && last->children == 1;
         last = next, count++) {
        next = halter_stacks_branch(stacks, index + count + 1);
        if (next->frame->function || next->threads != first->threads ||
            strcmp(next->frame->module ?: "", first->frame->module) != 0)
            break;
    }
    return count;
}

static void print_branch(const struct drawing *drawing, const halter_branch *branch, bool forks,
                         bool is_odd, size_t nameless) {
    struct buffer line = {0};
    char *text =
        branch->frame ? frames_describe(branch->frame, false) : must_format("%s:", branch->program);
    MUST(buffer_append(&line, drawing->margin.data, drawing->margin.size) &&
         buffer_format(&line, "%s%s", forks ? "+- " : "", text));
    if (nameless > 0)
        MUST(buffer_format(&line, ", and %s there", text_count(nameless, "more frame").text));
    if (branch->folded)
        MUST(buffer_format(&line, " (recursion folded)"));
    if ((forks || !branch->frame) && branch->threads > branch->count)
        MUST(buffer_format(&line, " (%" PRIu64 " threads)", branch->threads));
    if (branch->odd)
        MUST(buffer_format(&line, "   <- the odd %s out", branch->count == 1 ? "one" : "ones"));
    bool is_own = !branch->frame || branch->frame->file;
    char *ids = label_ids(branch->tasks, branch->count);
    console_line(STDOUT_FILENO,
                 is_odd   ? COLOUR_YELLOW
                 : is_own ? COLOUR_NONE
                          : COLOUR_FAINT,
                 "%-*s %s", drawing->ids_width, ids, (const char *)line.data);
    free(ids);
    free(text);
    buffer_free(&line);
}

/* Only a fork is indented, so a deep stack that all share stays at the left. */
static size_t draw(struct drawing *drawing, const halter_stacks *stacks, size_t index) {
    const halter_branch *branch = halter_stacks_branch(stacks, index);
    struct level *parent = &BUFFER_ITEMS(&drawing->levels, struct level)[branch->depth];
    drawing->levels.size = (branch->depth + 1) * sizeof *parent;
    drawing->margin.size = parent->margin;
    bool forks = parent->children > 1;
    bool is_last = ++parent->children_seen == parent->children;
    bool is_odd = parent->is_odd || branch->odd;
    size_t nameless = count_nameless(stacks, index);
    print_branch(drawing, branch, forks, is_odd, nameless);

    if (forks || !branch->frame)
        MUST(buffer_format(&drawing->margin, "%s", !forks ? "  " : is_last ? "   " : "|  "));
    for (size_t i = 0; i <= nameless; i++) {
        struct level level = {drawing->margin.size,
                              halter_stacks_branch(stacks, index + i)->children, 0, is_odd};
        MUST(buffer_append(&drawing->levels, &level, sizeof level));
    }
    return nameless + 1;
}

static enum colour colour_of(halter_remark_kind kind) {
    bool is_still = kind == HALTER_REMARK_BLOCKED || kind == HALTER_REMARK_POLLING ||
                    kind == HALTER_REMARK_SPINNING;
    return is_still ? COLOUR_RED : kind == HALTER_REMARK_MOVING ? COLOUR_GREEN : COLOUR_NONE;
}

void tree_print(const halter_stacks *stacks) {
    struct drawing drawing = {.ids_width = measure_ids(stacks)};
    MUST(buffer_append(&drawing.levels, &(struct level){0}, sizeof(struct level)));
    for (size_t i = 0; halter_stacks_branch(stacks, i);)
        i += draw(&drawing, stacks, i);
    if (halter_stacks_branch(stacks, 0) && halter_stacks_remark(stacks, 0))
        console_print("\n");
    const halter_remark *remark;
    for (size_t i = 0; (remark = halter_stacks_remark(stacks, i)); i++) {
        char *ids = label_ids(remark->tasks, remark->count);
        console_line(STDOUT_FILENO, colour_of(remark->kind), "%-*s %s", drawing.ids_width, ids,
                     remark->text);
        free(ids);
    }
    buffer_free(&drawing.margin);
    buffer_free(&drawing.levels);
}

static json_t *branch_json(const halter_branch *branch) {
    const struct field fields[] = {
        {"tasks", json_string(branch->tasks)},
        {"count", json_integer((json_int_t)branch->count)},
        {"threads", json_integer((json_int_t)branch->threads)},
        {"depth", json_integer(branch->depth)},
        {"program", listing_json_text(branch->program)},
        {"odd", json_boolean(branch->odd)},
        {"folded", json_boolean(branch->folded)},
        {0},
    };
    json_t *object = listing_json_object(fields);
    MUST(json_object_update_new(object, frames_json_one(branch->frame ?: &(halter_frame){0})) == 0);
    json_object_del(object, "skipped");
    return object;
}

static json_t *remark_json(const halter_remark *remark) {
    static const char *const kinds[] = {"note",    "saved",   "stopped", "moving",
                                        "blocked", "polling", "spinning"};
    const struct field fields[] = {
        {"tasks", json_string(remark->tasks)},
        {"count", json_integer((json_int_t)remark->count)},
        {"kind", json_string(kinds[remark->kind])},
        {"text", listing_json_text(remark->text)},
        {0},
    };
    return listing_json_object(fields);
}

json_t *tree_json(const halter_stacks *stacks) {
    json_t *branches = json_array();
    json_t *remarks = json_array();
    for (size_t i = 0; halter_stacks_branch(stacks, i); i++)
        MUST(json_array_append_new(branches, branch_json(halter_stacks_branch(stacks, i))) == 0);
    for (size_t i = 0; halter_stacks_remark(stacks, i); i++)
        MUST(json_array_append_new(remarks, remark_json(halter_stacks_remark(stacks, i))) == 0);
    return listing_json_object(
        (const struct field[]){{"branches", branches}, {"remarks", remarks}, {0}});
}
