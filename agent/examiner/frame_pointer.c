#include "agent/examiner/frame_pointer.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/examiner/module.h"
#include "agent/keeper/watch/registers.h"

/* Beyond the local variables, for what alloca has added. */
#define SEARCH_SIZE MIB

enum {
    PROLOGUE_SIZE = 32,
    LONGEST_CALL = 7,
};

/* Whether the unwinding table locates this frame by the frame pointer, and since which address. */
static bool needs_pointer(Dwfl *modules, uint64_t address, uint64_t *since) {
    Dwarf_Addr bias;
    Dwarf_Frame *frame = module_find_rules(modules, address, &bias);
    if (!frame)
        return false;
    Dwarf_Op *rule;
    size_t length;
    bool needs = dwarf_frame_cfa(frame, &rule, &length) == 0 && length == 1 &&
                 rule->atom == DW_OP_bregx && rule->number == DWARF_FRAME;
    dwarf_frame_info(frame, since, NULL, NULL);
    *since += bias;
    free(frame);
    return needs;
}

/* The operand of the prologue's `sub $N, %rsp`, or 0. */
static uint64_t size_of_locals(const struct space *space, uint64_t prologue) {
    uint8_t code[PROLOGUE_SIZE + sizeof(uint32_t)];
    if (!space_read(space, prologue, code, sizeof code))
        return 0;
    const uint8_t *small = memmem(code, PROLOGUE_SIZE, "\x48\x83\xec", 3);
    const uint8_t *large = memmem(code, PROLOGUE_SIZE, "\x48\x81\xec", 3);
    uint32_t size = small ? small[3] : 0;
    if (large && (!small || large < small))
        memcpy(&size, large + 3, sizeof size);
    return size;
}

static bool follows_call(const struct space *space, uint64_t address) {
    static const size_t indirect_sizes[] = {2, 3, 4, 6, 7};
    uint8_t code[LONGEST_CALL];
    if (!maps_find(&space->maps, address, PROT_EXEC) ||
        !space_read(space, address - sizeof code, code, sizeof code))
        return false;
    for (size_t i = 0; i < COUNT_OF(indirect_sizes); i++) {
        const uint8_t *call = code + sizeof code - indirect_sizes[i];
        if (call[0] == 0xff && (call[1] >> 3 & 7) == 2)
            return true;
    }
    return code[sizeof code - 5] == 0xe8;
}

bool frame_pointer_find(struct space *space, Dwfl *modules, uint64_t address, uint64_t stack,
                        uint64_t *pointer) {
    uint64_t prologue;
    if (!needs_pointer(modules, address, &prologue))
        return false;
    uint64_t lowest = stack + size_of_locals(space, prologue);
    uint64_t word;
    for (uint64_t slot = lowest;
         slot < lowest + SEARCH_SIZE && space_read_word(space, slot + sizeof word, &word);
         slot += sizeof word) {
        if (follows_call(space, word)) {
            *pointer = slot;
            return true;
        }
    }
    return false;
}
