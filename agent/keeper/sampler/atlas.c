#include "agent/keeper/sampler/atlas.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

#define PAGE (4 * KIB)

enum {
    MOST_MODULES = 4096,
    MOST_RULES = 1 << 16,
};

/* See Guide__Rule. They are kept in order, and do not overlap. */
struct rule {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    int64_t offset;
    int64_t saved_frame_pointer;
    Guide__Rule__Anchor anchor;
    uint16_t module;
};

static uint16_t number_module(struct atlas *atlas, const char *path, ProtobufCBinaryData build_id) {
    if (atlas->catalogue->n_modules == MOST_MODULES)
        return 0;
    return (uint16_t)(1 +
                      diagnosis_add_module(atlas->catalogue, path, build_id.data, build_id.len));
}

void atlas_open(struct atlas *atlas, pid_t thread, const char *program) {
    atlas->memory = open(procfs_path(thread, "mem").text, O_RDONLY | O_CLOEXEC);
    atlas->root.module = number_module(atlas, program, (ProtobufCBinaryData){0});
    atlas->layout = ++atlas->guide->layouts;
    atlas->code_size = 0;
}

void atlas_close(struct atlas *atlas) {
    file_close(&atlas->memory);
    buffer_free(&atlas->rules);
}

/* The descriptor stays with the address space that it was opened on, and that reads as empty once
 * it has gone. Until then, reading address 0 is an error. */
bool atlas_is_outdated(const struct atlas *atlas) {
    return pread(atlas->memory, &(char){0}, 1, 0) == 0;
}

void atlas_review(struct atlas *atlas, pid_t thread) {
    struct buffer text = {0};
    uint64_t code_size =
        procfs_read(thread, "status", &text) ? procfs_number_after(&text, "\nVmLib:") : 0;
    buffer_free(&text);
    if (!code_size || code_size == atlas->code_size)
        return;
    atlas->code_size = code_size;
    atlas->layout = ++atlas->guide->layouts;
    atlas->rules.size = 0;
}

/* ---- Rules */

/* The index of the first that ends after the address. */
static size_t seek(const struct atlas *atlas, uint64_t address) {
    size_t low = 0;
    for (size_t high = BUFFER_COUNT(&atlas->rules, struct rule); low < high;) {
        size_t middle = (low + high) / 2;
        if (BUFFER_ITEMS(&atlas->rules, struct rule)[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct rule *find_rule(const struct atlas *atlas, uint64_t start, uint64_t end) {
    size_t index = seek(atlas, start);
    if (index == BUFFER_COUNT(&atlas->rules, struct rule))
        return NULL;
    const struct rule *rule = &BUFFER_ITEMS(&atlas->rules, struct rule)[index];
    return rule->start < end ? rule : NULL;
}

static void learn(struct atlas *atlas, const Guide__Rule *told, uint16_t module) {
    size_t count = BUFFER_COUNT(&atlas->rules, struct rule);
    if (!module || count == MOST_RULES || find_rule(atlas, told->start, told->end))
        return;
    struct rule rule = {
        told->start,  told->end, told->bias, told->offset, told->saved_frame_pointer,
        told->anchor, module};
    size_t index = seek(atlas, rule.start);
    MUST(buffer_append(&atlas->rules, &rule, sizeof rule));
    struct rule *place = &BUFFER_ITEMS(&atlas->rules, struct rule)[index];
    memmove(place + 1, place, (count - index) * sizeof rule);
    *place = rule;
}

/* ---- Walking */

struct window {
    const struct foothold *foothold;
    int memory;
    uint64_t page; /* the address of `words`, or 0 */
    uint64_t words[PAGE / sizeof(uint64_t)];
};

static bool read_word(struct window *window, uint64_t address, uint64_t *word) {
    ProtobufCBinaryData top = window->foothold->top;
    uint64_t depth = address - window->foothold->stack;
    if (top.len >= sizeof *word && depth <= top.len - sizeof *word) {
        memcpy(word, top.data + depth, sizeof *word);
        return true;
    }
    uint64_t page = address - address % PAGE;
    if (page != window->page)
        window->page = pread(window->memory, window->words, PAGE, (off_t)page) == PAGE ? page : 0;
    if (!window->page || address % sizeof *word)
        return false;
    *word = window->words[address % PAGE / sizeof *word];
    return true;
}

static void add_frame(struct sieve_stack *stack, uint16_t module, uint64_t address) {
    stack->frames[stack->depth++] = (struct sieve_frame){module, address};
}

static bool walk_alone(const struct atlas *atlas, const struct foothold *foothold,
                       struct sieve_stack *stack) {
    uint64_t known[DWARF_REGISTERS] = {
        [DWARF_STACK] = foothold->stack, [DWARF_INSTRUCTION] = foothold->instruction};
    if (foothold->registers)
        registers_for_dwarf(foothold->registers, known);
    struct window window;
    window.foothold = foothold;
    window.memory = atlas->memory;
    window.page = 0;
    for (uint64_t address = known[DWARF_INSTRUCTION]; stack->depth < SIEVE_DEPTH; address--) {
        const struct rule *rule = find_rule(atlas, address, address + 1);
        if (!rule)
            return false;
        add_frame(stack, rule->module, address - rule->bias);
        if (rule->anchor == GUIDE__RULE__ANCHOR__NONE)
            return true;
        uint64_t base =
            known[rule->anchor == GUIDE__RULE__ANCHOR__STACK_POINTER ? DWARF_STACK : DWARF_FRAME];
        uint64_t caller = known[DWARF_STACK] = base + (uint64_t)rule->offset;
        if (!base || !read_word(&window, caller - sizeof address, &address) ||
            (rule->saved_frame_pointer &&
             !read_word(&window, caller + (uint64_t)rule->saved_frame_pointer,
                        &known[DWARF_FRAME])))
            return false;
    }
    return true;
}

static void take_answer(struct atlas *atlas, const Guide__Answer *answer,
                        struct sieve_stack *stack) {
    const Wire__Stack *trail = answer->trail->stacks[0];
    const Wire__Module *last = NULL;
    uint16_t number = 0;
    for (size_t i = 0; i < MIN(trail->n_frames, SIEVE_DEPTH); i++) {
        const Wire__Module *module = cause_module(answer->trail, trail->frames[i]);
        if (module != last) {
            char *path = module ? must_format("%.*s", BYTES_TEXT(module->path)) : NULL;
            number = module ? number_module(atlas, path, module->build_id) : 0;
            last = module;
            free(path);
        }
        add_frame(stack, number, number ? trail->frames[i]->address : PROFILE__GAP__GENERATED);
    }
    for (size_t i = 0; i < answer->n_rules; i++)
        if (answer->rules[i]->frame < stack->depth)
            learn(atlas, answer->rules[i], stack->frames[answer->rules[i]->frame].module);
}

static void ask_the_way(struct atlas *atlas, const struct foothold *foothold,
                        struct sieve_stack *stack) {
    atlas_review(atlas, foothold->thread);
    Guide__Question question = GUIDE__QUESTION__INIT;
    question.layout = atlas->layout;
    question.thread = (uint32_t)foothold->thread;
    question.has_registers = foothold->registers != NULL;
    question.registers =
        (ProtobufCBinaryData){sizeof(struct registers), (uint8_t *)foothold->registers};
    question.stack = foothold->stack;
    question.instruction = foothold->instruction;
    question.has_top = true;
    question.top = foothold->top;
    Guide__Answer *answer = guide_ask(atlas->guide, &question, atlas->memory);
    stack->depth = 0;
    if (answer)
        take_answer(atlas, answer, stack);
    codec_free(answer);
}

bool atlas_walk(struct atlas *atlas, const struct foothold *foothold, struct sieve_stack *stack) {
    stack->depth = 0;
    if (atlas->memory >= 0 && !walk_alone(atlas, foothold, stack))
        ask_the_way(atlas, foothold, stack);
    if (stack->depth == 0) {
        atlas_draw_blank(atlas, stack);
        return false;
    }
    if (stack->depth == SIEVE_DEPTH)
        add_frame(stack, 0, PROFILE__GAP__OMITTED);
    stack->frames[stack->depth++] = atlas->root;
    return true;
}

void atlas_draw_blank(const struct atlas *atlas, struct sieve_stack *stack) {
    stack->depth = 0;
    add_frame(stack, 0, PROFILE__GAP__UNSEEN);
    stack->frames[stack->depth++] = atlas->root;
}

void atlas_draw_kernel(struct sieve_stack *stack) {
    if (stack->depth < COUNT_OF(stack->frames) && stack->depth > 2)
        memmove(stack->frames + 1, stack->frames, stack->depth++ * sizeof *stack->frames);
    stack->frames[0] = (struct sieve_frame){0, PROFILE__GAP__KERNEL};
}
