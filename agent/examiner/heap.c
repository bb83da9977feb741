#include "agent/examiner/heap.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/examiner/module.h"
#include "agent/examiner/trail.h"
#include "agent/probes/heap/layout.h"
#include "common/quantity.h"
#include "proto/model/diagnosis.h"

#define READ(space, address, object)                                                               \
    space_read(space, (uintptr_t)(address), &(object), sizeof(object))

static int look_for_heap(Dwfl_Module *module, UNUSED void **data, UNUSED const char *name,
                         UNUSED Dwarf_Addr start, void *heap) {
    if (!strstr(module_path(module), "/" HEAP_PROBE))
        return DWARF_CB_OK;
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (found && strcmp(found, HEAP_SYMBOL) == 0)
            *(uint64_t *)heap = address;
    }
    return DWARF_CB_ABORT;
}

/* The block whose slot holds the address. False if that has never had one. */
static bool find_block(const struct space *space, uint64_t heap, uintptr_t address,
                       struct block *block) {
    uintptr_t level = 0;
    uintptr_t record = 0;
    struct span span;
    if (heap_upper(address) >= HEAP_LEVEL_SIZE ||
        !READ(space, heap + offsetof(struct heap, spans) + heap_upper(address) * sizeof level,
              level) ||
        !level || !READ(space, level + heap_lower(address) * sizeof record, record) || !record ||
        !READ(space, record, span) || span.slot_size == 0)
        return false;
    size_t slot = (address - span.base) / span.slot_size;
    return slot < span.slot_count &&
           READ(space, (uintptr_t)span.blocks + slot * sizeof *block, *block) &&
           block->state >= BLOCK_LIVE;
}

static uintptr_t distance(const struct block *block, uintptr_t address) {
    if (address < block->address)
        return block->address - address;
    return address - MIN(address, block->address + block->size);
}

/* A guard page lies between two slots, and could have been reached from either. A fault within a
 * live block is the program's own doing. */
static bool find_victim(const struct space *space, uint64_t heap, uintptr_t address,
                        struct block *victim) {
    struct block next;
    bool found = find_block(space, heap, address, victim);
    if (find_block(space, heap, address + (uintptr_t)getpagesize(), &next) &&
        (!found || distance(&next, address) < distance(victim, address))) {
        *victim = next;
        found = true;
    }
    return found && (victim->state != BLOCK_LIVE || address - victim->address >= victim->size);
}

struct phrase {
    char text[128];
};

static struct phrase locate(const struct block *block, uintptr_t address) {
    struct phrase phrase;
    bool is_inside = address - block->address < block->size;
    size_t bytes = is_inside ? address - block->address : distance(block, address);
    snprintf(phrase.text, sizeof phrase.text, "%zu byte%s %s a %sblock of %zu", bytes,
             plural(bytes),
             is_inside                  ? "into"
             : address < block->address ? "before the start of"
                                        : "past the end of",
             block->state == BLOCK_LIVE ? "" : "freed ", block->size);
    return phrase;
}

static const char *name_access(const struct block *block, uintptr_t address) {
    if (block->state != BLOCK_LIVE)
        return "use after free";
    return address < block->address ? "heap underflow" : "heap overflow";
}

static void describe(const struct misuse *misuse, Wire__Diagnosis *diagnosis) {
    const struct block *block = &misuse->block;
    struct phrase place = locate(block, misuse->address);
    if (misuse->kind == MISUSE_DOUBLE_FREE)
        DIAGNOSIS_SET_TEXT(diagnosis, detail, "double free");
    else if (misuse->kind == MISUSE_INVALID_FREE)
        DIAGNOSIS_SET_TEXT(diagnosis, detail, "invalid free: %s",
                           block->state >= BLOCK_LIVE ? place.text
                                                      : "malloc never gave that address");
    else
        DIAGNOSIS_SET_TEXT(diagnosis, detail, "%s: %s", name_access(block, misuse->address),
                           place.text);
    if (misuse->kind == MISUSE_STRAY_WRITE)
        diagnosis_add_note(diagnosis,
                           "The write was made earlier, and was noticed only %s. "
                           "--memcheck=valgrind finds its line.",
                           misuse->at_exit ? "at exit" : "here");
}

static void add_history(struct unwinder *unwinder, const struct block *block,
                        Wire__Stack__Role role, Wire__Diagnosis *diagnosis) {
    uintptr_t address =
        (uintptr_t)(role == WIRE__STACK__ROLE__FREED ? block->freed : block->allocated);
    size_t depth;
    if (!address || !READ(&unwinder->space, address + offsetof(struct trace, depth), depth))
        return;
    struct trail trail = {.is_cut = depth >= HEAP_TRACE_DEPTH};
    address += offsetof(struct trace, returns);
    for (uintptr_t call; trail.depth < MIN(depth, HEAP_TRACE_DEPTH); address += sizeof call) {
        if (!READ(&unwinder->space, address, call))
            break;
        trail_add(&trail, call - 1);
    }
    Wire__Stack *stack = diagnosis_add_stack(diagnosis, role);
    if (role == WIRE__STACK__ROLE__ALLOCATED)
        DIAGNOSIS_SET(stack, bytes, block->size);
    trail_describe(&trail, 0, unwinder->modules, diagnosis, stack);
}

void heap_explain(struct unwinder *unwinder, Wire__Diagnosis *diagnosis) {
    uint64_t heap = 0;
    struct misuse misuse;
    dwfl_getmodules(unwinder->modules, look_for_heap, &heap, 0);
    if (!heap || !READ(&unwinder->space, heap + offsetof(struct heap, misuse), misuse))
        return;
    if (diagnosis->signal == SIGSEGV && diagnosis->has_fault_address &&
        !diagnosis->stack_overflow) {
        misuse = (struct misuse){.address = diagnosis->fault_address};
        if (!find_victim(&unwinder->space, heap, misuse.address, &misuse.block))
            return;
    } else if (diagnosis->signal != SIGABRT || misuse.kind == MISUSE_NONE) {
        return;
    }
    /* How the probe came by the signal is beside the point. */
    diagnosis->kind = WIRE__DIAGNOSIS__KIND__HEAP_ERROR;
    diagnosis->has_signal_code = false;
    describe(&misuse, diagnosis);
    add_history(unwinder, &misuse.block, WIRE__STACK__ROLE__FREED, diagnosis);
    add_history(unwinder, &misuse.block, WIRE__STACK__ROLE__ALLOCATED, diagnosis);
}
