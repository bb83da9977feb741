/* The compiler's own unwinder interprets a function's call frame information afresh for every
 * frame, which would take longer than all the rest of malloc. On x86-64 the outcome is nearly
 * always a small rule, so that is worked out once for each return address, and remembered. */
#include "agent/probes/shared/unwind.h"

#include <stdbool.h>
#include <string.h>
#include <unwind.h>

#include "common/macros.h"

struct walk {
    uintptr_t *returns;
    size_t count;
    size_t limit;
    uintptr_t first;
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument) {
    struct walk *walk = argument;
    uintptr_t address = _Unwind_GetIP(context);
    if (address && (walk->count > 0 || address == walk->first))
        walk->returns[walk->count++] = address;
    return walk->count < walk->limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through `walk` */
static size_t unwind_slowly(void *const *frame, uintptr_t *returns, size_t limit) {
    struct walk walk = {.returns = returns, .limit = limit, .first = (uintptr_t)frame[1]};
    _Unwind_Backtrace(take_frame, &walk);
    return walk.count;
}

#ifndef __x86_64__

size_t unwind_from(void *const *frame, uintptr_t *returns, size_t limit) {
    return unwind_slowly(frame, returns, limit);
}

void unwind_forget(void) {
}

#else

#include <dwarf.h>

enum {
    REGISTER_RBP = 6,
    REGISTER_RSP = 7,
    REGISTER_RETURN = 16,
    CACHE_BITS = 14,
    STATE_LIMIT = 4,
};

enum base {
    BASE_UNUSUAL,
    BASE_RSP,
    BASE_RBP,
    BASE_NONE, /* the outermost frame */
};

/* The caller's stack pointer is `words` above the base. The return address is just below that, and
 * the caller's rbp is `saved_rbp` words below, unless that is 0. */
struct rule {
    uint64_t tag : 47 - CACHE_BITS; /* the rest of the address */
    uint64_t base : 2;
    uint64_t words : 24;
    uint64_t saved_rbp : 5;
};

static _Alignas(uint64_t) struct rule cache[1 << CACHE_BITS];

/* libgcc has these, but no header for them. */
struct bases {
    void *text;
    void *data;
    void *function;
};
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const uint8_t *_Unwind_Find_FDE(void *address, struct bases *bases);

struct row {
    uint64_t base; /* a register */
    uint64_t offset;
    uint64_t saved_rbp;
    bool outermost;
};

struct program {
    const uint8_t *at;
    uintptr_t location;
    struct row row;
    struct row remembered[STATE_LIMIT];
    size_t depth;
};

static uint64_t take_fixed(struct program *program, size_t size) {
    uint64_t value = 0;
    memcpy(&value, program->at, size);
    program->at += size;
    return value;
}

static uint64_t take_varying(struct program *program) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = *program->at++;
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
}

/* False for an instruction that compilers seldom emit. */
static bool step(struct program *program) {
    struct row *row = &program->row;
    unsigned code = *program->at++;
    unsigned operand = code & 0x3F;
    uint64_t words = 0;
    switch (code > 0x3F ? code - operand : code) {
    case DW_CFA_advance_loc:
        program->location += operand;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        program->location += take_fixed(program, (size_t)1 << (code - DW_CFA_advance_loc1));
        return true;
    case DW_CFA_offset:
        words = take_varying(program);
        __attribute__((fallthrough));
    case DW_CFA_restore:
        row->saved_rbp = operand == REGISTER_RBP ? words : row->saved_rbp;
        return operand != REGISTER_RETURN || words == 1;
    case DW_CFA_def_cfa:
        row->base = take_varying(program);
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset:
        row->offset = take_varying(program);
        return true;
    case DW_CFA_def_cfa_register:
        row->base = take_varying(program);
        return true;
    case DW_CFA_undefined:
        return row->outermost = take_varying(program) == REGISTER_RETURN;
    case DW_CFA_remember_state:
        if (program->depth == STATE_LIMIT)
            return false;
        program->remembered[program->depth++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (program->depth == 0)
            return false;
        *row = program->remembered[--program->depth];
        return true;
    case DW_CFA_GNU_args_size:
        take_varying(program);
        return true;
    default:
        return code == DW_CFA_nop;
    }
}

/* Runs the instructions of a CIE or an FDE, from its augmentation data on. */
static bool run(struct program *program, const uint8_t *entry, uintptr_t address) {
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    size_t augmentation = take_varying(program);
    program->at += augmentation;
    while (program->at < entry + sizeof length + length && program->location < address)
        if (!step(program))
            return false;
    return true;
}

static bool interpret(const uint8_t *fde, uintptr_t function, uintptr_t address, struct row *row) {
    static const uint8_t usual_factors[] = {1, 0x78 /* -8 */, REGISTER_RETURN};
    struct {
        uint32_t length;
        uint32_t to_cie;
        int32_t to_function;
        uint32_t range;
    } head;
    memcpy(&head, fde, sizeof head);
    const uint8_t *cie = fde + sizeof head.length - head.to_cie;
    const char *augmentation = (const char *)cie + 2 * sizeof(uint32_t) + 1;
    const uint8_t *factors = (const uint8_t *)augmentation + strlen(augmentation) + 1;
    if ((uintptr_t)(fde + 2 * sizeof(uint32_t) + head.to_function) != function ||
        *augmentation != 'z' || memcmp(factors, usual_factors, sizeof usual_factors) != 0)
        return false;

    struct program program = {.at = factors + sizeof usual_factors, .location = function};
    bool understood = run(&program, cie, address);
    program.at = fde + sizeof head;
    understood = understood && run(&program, fde, address);
    *row = program.row;
    return understood;
}

static struct rule derive(uintptr_t address) {
    struct bases bases;
    struct row row;
    const uint8_t *fde = _Unwind_Find_FDE((void *)(address - 1), &bases);
    if (!fde)
        return (struct rule){.base = BASE_NONE};
    if (!interpret(fde, (uintptr_t)bases.function, address, &row))
        return (struct rule){.base = BASE_UNUSUAL};
    struct rule rule = {.words = row.offset / sizeof(void *), .saved_rbp = row.saved_rbp};
    bool fits =
        (size_t)rule.words * sizeof(void *) == row.offset && rule.saved_rbp == row.saved_rbp;
    if (row.outermost)
        rule.base = BASE_NONE;
    else if (fits && (row.base == REGISTER_RSP || row.base == REGISTER_RBP))
        rule.base = row.base == REGISTER_RSP ? BASE_RSP : BASE_RBP;
    return rule;
}

static struct rule rule_at(uintptr_t address) {
    struct rule *entry = &cache[address % COUNT_OF(cache)];
    struct rule rule;
    __atomic_load(entry, &rule, __ATOMIC_RELAXED);
    if (rule.tag != address >> CACHE_BITS) {
        rule = derive(address);
        rule.tag = address >> CACHE_BITS;
        __atomic_store(entry, &rule, __ATOMIC_RELAXED);
    }
    return rule;
}

size_t unwind_from(void *const *frame, uintptr_t *returns, size_t limit) {
    void *const *rbp = frame[0];
    void *const *rsp = frame + 2;
    size_t count = 0;
    while (count < limit && rsp[-1]) {
        struct rule rule = rule_at(returns[count++] = (uintptr_t)rsp[-1]);
        if (rule.base == BASE_UNUSUAL)
            return unwind_slowly(frame, returns, limit);
        if (rule.base == BASE_NONE)
            break;
        rsp = (rule.base == BASE_RSP ? rsp : rbp) + rule.words;
        if (rule.saved_rbp)
            rbp = *(rsp - rule.saved_rbp);
    }
    return count;
}

void unwind_forget(void) {
    for (size_t i = 0; i < COUNT_OF(cache); i++)
        __atomic_store(&cache[i], &(struct rule){0}, __ATOMIC_RELAXED);
}

#endif
