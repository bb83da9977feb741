#include "agent/examiner/unwinder.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "agent/examiner/frame_pointer.h"
#include "agent/examiner/module.h"

/* ---- What libdw asks. To it there is one thread: whichever is being walked. */

static pid_t next_thread(UNUSED Dwfl *modules, void *context, void **thread) {
    const struct unwinder *unwinder = context;
    bool is_first = !*thread;
    *thread = context;
    return is_first ? unwinder->space.thread : 0;
}

static bool read_word(UNUSED Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *context) {
    return space_read_word(&((struct unwinder *)context)->space, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
    const struct unwinder *unwinder = context;
    for (int i = 0; i < DWARF_REGISTERS; i++)
        if (unwinder->knows_all || unwinder->registers[i])
            dwfl_thread_state_registers(thread, i, 1, &unwinder->registers[i]);
    return true;
}

void unwinder_open(struct unwinder *unwinder, pid_t thread, int memory) {
    static const Dwfl_Thread_Callbacks callbacks = {
        .next_thread = next_thread,
        .memory_read = read_word,
        .set_initial_registers = set_registers,
    };
    space_open(&unwinder->space, thread, memory, false);
    unwinder->modules = module_report_all(&unwinder->space);
    dwfl_attach_state(unwinder->modules, NULL, thread, &callbacks, unwinder);
}

void unwinder_close(struct unwinder *unwinder) {
    dwfl_end(unwinder->modules);
    space_close(&unwinder->space);
}

/* ---- Walking */

struct step {
    struct unwinder *unwinder;
    struct walk *walk;
    uint64_t address; /* of the latest frame */
    uint64_t stack;
};

static void note_landmarks(struct walk *walk, uint64_t instruction) {
    for (size_t i = 0; i < walk->landmark_count; i++) {
        if (walk->landmarks[i] == instruction) {
            walk->landmark = (int)i;
            walk->trail.depth = 0;
            return;
        }
    }
}

/* Where libdw finds no table it follows frame pointers, so a smashed stack can send it anywhere. */
static int take_step(Dwfl_Frame *frame, void *context) {
    struct step *step = context;
    struct trail *trail = &step->walk->trail;
    Dwarf_Addr instruction;
    Dwarf_Word stack = 0;
    bool was_interrupted;
    if (!dwfl_frame_pc(frame, &instruction, &was_interrupted))
        return DWARF_CB_ABORT;
    dwfl_frame_reg(frame, DWARF_STACK, &stack);
    uint64_t address = instruction - !was_interrupted;
    bool is_code = maps_find(&step->unwinder->space.maps, address, PROT_EXEC) != NULL;
    if (!was_interrupted && (!is_code || stack == step->stack))
        return DWARF_CB_ABORT;
    if (was_interrupted)
        note_landmarks(step->walk, instruction);
    trail_add(trail, address);
    trail->is_cut = trail->depth >= step->walk->depth_limit;
    step->address = address;
    step->stack = stack;
    return trail->is_cut || !is_code ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static bool is_signal_frame(const struct unwinder *unwinder, uint64_t address) {
    bool is_signal = false;
    Dwarf_Frame *rules = module_find_rules(unwinder->modules, address, &(Dwarf_Addr){0});
    if (rules)
        dwarf_frame_info(rules, NULL, NULL, &is_signal);
    free(rules);
    return is_signal;
}

/* libdw takes a call through a null pointer for the end of the stack. */
static struct step walk_on(struct unwinder *unwinder, struct walk *walk) {
    struct step step = {.unwinder = unwinder, .walk = walk};
    if (unwinder->registers[DWARF_INSTRUCTION] == 0) {
        note_landmarks(walk, 0);
        trail_add(&walk->trail, 0);
        return step;
    }
    dwfl_getthread_frames(unwinder->modules, unwinder->space.thread, take_step, &step);
    if (walk->landmark_count > 0 && is_signal_frame(unwinder, step.address))
        note_landmarks(walk, 0);
    return step;
}

/* After a call through a bad pointer, the return address is on top of the stack. So it is in the
 * few functions that have no table, such as clone. */
static void return_to_caller(struct unwinder *unwinder, struct walk *walk) {
    uint64_t *registers = unwinder->registers;
    uint64_t caller;
    if (!space_read_word(&unwinder->space, registers[DWARF_STACK], &caller) ||
        !maps_find(&unwinder->space.maps, caller - 1, PROT_EXEC))
        return;
    registers[DWARF_INSTRUCTION] = caller - 1;
    registers[DWARF_STACK] += sizeof caller;
    walk_on(unwinder, walk);
}

void unwinder_walk(struct unwinder *unwinder, const struct registers *registers,
                   struct walk *walk) {
    registers_for_dwarf(registers, unwinder->registers);
    unwinder->knows_all = true;
    walk->landmark = -1;
    walk->trail = (struct trail){0};
    walk_on(unwinder, walk);
    if (walk->trail.depth == 1)
        return_to_caller(unwinder, walk);
}

void unwinder_walk_blocked(struct unwinder *unwinder, uint64_t stack, uint64_t instruction,
                           struct walk *walk) {
    uint64_t *registers = unwinder->registers;
    for (int i = 0; i < DWARF_REGISTERS; i++)
        registers[i] = 0;
    registers[DWARF_STACK] = stack;
    registers[DWARF_INSTRUCTION] = instruction;
    unwinder->knows_all = false;
    walk->trail = (struct trail){0};
    struct step last = walk_on(unwinder, walk);

    /* No frame within that one has touched the frame pointer, or it would have been saved. */
    if (walk->trail.is_cut || !frame_pointer_find(&unwinder->space, unwinder->modules, last.address,
                                                  last.stack, &registers[DWARF_FRAME]))
        return;
    walk->trail = (struct trail){0};
    walk_on(unwinder, walk);
}
