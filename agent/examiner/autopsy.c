#include "agent/examiner/autopsy.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/examiner/heap.h"
#include "agent/keeper/watch/fault.h"
#include "common/text.h"
#include "proto/model/diagnosis.h"

/* How far below the stack pointer a function may reach as it makes room for itself. */
#define STACK_REACH (64 * KIB)

enum {
    /* More than the usual stack of 8 MiB can hold. */
    DEPTH_LIMIT = 600000,

    /* How far below its entry point a runtime exits or handles a signal, at most. */
    RUNTIME_DEPTH = 64,
};

/* The functions through which runtimes give up, by the starts of their names. */
static const struct {
    const char *function;
    const char *detail;
} surrenders[] = {
    {"_gfortran_runtime_error", "Fortran runtime error"},
    {"_gfortran_os_error", "Fortran runtime error"},
    {"_gfortran_generate_error", "Fortran I/O error"},
    {"__asan_report_", "a sanitizer found an error"},
    {"_ZN11__sanitizer3DieEv", "a sanitizer found an error"},
};

/* Returns what went wrong and in which frame that was declared, or NULL. */
static const char *find_surrender(Dwfl *modules, const struct trail *trail, size_t *frame) {
    for (*frame = MIN(trail->depth, RUNTIME_DEPTH); (*frame)-- > 0;) {
        uint64_t address = trail->inner[*frame];
        GElf_Off offset;
        GElf_Sym symbol;
        const char *name = dwfl_module_addrinfo(dwfl_addrmodule(modules, address), address, &offset,
                                                &symbol, NULL, NULL, NULL);
        for (size_t i = 0; name && offset < symbol.st_size && i < COUNT_OF(surrenders); i++)
            if (starts_with(name, surrenders[i].function))
                return surrenders[i].detail;
    }
    return NULL;
}

static bool is_overflow(const struct space *space, const struct fault *fault) {
    uint64_t address = (uintptr_t)fault->signal.si_addr;
    uint64_t stack = registers_call(&fault->registers).stack;
    if (fault->signal.si_signo != SIGSEGV || !fault_has_address(fault))
        return false;
    return address < stack ? stack - address <= STACK_REACH
                           : !maps_find(&space->maps, stack, PROT_WRITE);
}

static void describe_signal(const struct space *space, const struct fault *fault,
                            Wire__Diagnosis *diagnosis) {
    DIAGNOSIS_SET(diagnosis, signal, (uint32_t)fault->signal.si_signo);
    DIAGNOSIS_SET(diagnosis, signal_code, fault->signal.si_code);
    if (fault_has_address(fault))
        DIAGNOSIS_SET(diagnosis, fault_address, (uintptr_t)fault->signal.si_addr);
    if (is_overflow(space, fault)) {
        DIAGNOSIS_SET(diagnosis, stack_overflow, true);
        DIAGNOSIS_SET_TEXT(diagnosis, detail, "stack overflow");
    }
}

/* Which of the faults that were caught the thread has yet to get past, or -1. One from which the
 * program recovered has left no trace on the stack. */
static int find_origin(struct unwinder *unwinder, const struct fault *present,
                       const struct fault *caught, size_t count, struct walk *walk) {
    uint64_t landmarks[FAULT_KINDS];
    for (size_t i = 0; i < count; i++)
        landmarks[i] = registers_call(&caught[i].registers).next_instruction;
    *walk = (struct walk){RUNTIME_DEPTH, landmarks, count, -1, {.depth = 0}};
    unwinder_walk(unwinder, &present->registers, walk);
    walk->landmarks = NULL;
    walk->landmark_count = 0;
    return walk->landmark;
}

Wire__Stack *autopsy_perform(struct unwinder *unwinder, const Examiner__Crash *crash,
                             Examiner__Findings *findings) {
    struct fault present;
    struct fault caught[FAULT_KINDS];
    assert(crash->n_caught <= FAULT_KINDS);
    memcpy(&present, crash->present.data, sizeof present);
    for (size_t i = 0; i < crash->n_caught; i++)
        memcpy(&caught[i], crash->caught[i].data, sizeof *caught);

    struct walk walk;
    int origin = find_origin(unwinder, &present, caught, crash->n_caught, &walk);
    const struct fault *fault = origin < 0 ? &present : &caught[origin];
    size_t hidden = 0;
    if (fault->signal.si_signo) {
        findings->diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__CRASH);
        describe_signal(&unwinder->space, fault, findings->diagnosis);
    } else {
        const char *detail = find_surrender(unwinder->modules, &walk.trail, &hidden);
        if (!detail)
            return NULL;
        findings->diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__RUNTIME_ERROR);
        DIAGNOSIS_SET_TEXT(findings->diagnosis, detail, "%s", detail);
    }
    findings->has_origin = origin >= 0;
    findings->origin = (uint32_t)origin;

    walk.depth_limit = DEPTH_LIMIT;
    unwinder_walk(unwinder, &fault->registers, &walk);
    Wire__Stack *stack = diagnosis_add_stack(findings->diagnosis, WIRE__STACK__ROLE__FAULTED);
    trail_describe(&walk.trail, hidden, unwinder->modules, findings->diagnosis, stack);
    heap_explain(unwinder, findings->diagnosis);
    return stack;
}
