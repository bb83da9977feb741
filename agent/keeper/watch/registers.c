#include "agent/keeper/watch/registers.h"

#include "common/macros.h"

#if defined(__x86_64__) && !defined(__ILP32__)

#include <string.h>
#include <sys/user.h>

#include "agent/keeper/watch/tracee.h"

const bool registers_are_known = true;

bool registers_save(pid_t thread, struct registers *registers) {
    return ptrace(PTRACE_GETREGS, thread, NULL, registers->general) == 0 &&
           ptrace(PTRACE_GETFPREGS, thread, NULL, &registers->floating) == 0;
}

bool registers_restore(pid_t thread, const struct registers *registers) {
    return ptrace(PTRACE_SETREGS, thread, NULL, registers->general) == 0 &&
           ptrace(PTRACE_SETFPREGS, thread, NULL, &registers->floating) == 0;
}

bool registers_set_tripwire(pid_t thread, uint64_t address) {
    uint64_t enables_first = address != 0;
    return (!address ||
            ptrace(PTRACE_POKEUSER, thread, offsetof(struct user, u_debugreg[0]), address) == 0) &&
           ptrace(PTRACE_POKEUSER, thread, offsetof(struct user, u_debugreg[7]), enables_first) ==
               0;
}

static struct user_regs_struct by_name(const struct registers *registers) {
    struct user_regs_struct named;
    memcpy(&named, registers->general, sizeof named);
    return named;
}

void registers_for_dwarf(const struct registers *registers, uint64_t values[DWARF_REGISTERS]) {
    struct user_regs_struct now = by_name(registers);
    const uint64_t ordered[DWARF_REGISTERS] = {
        now.rax, now.rdx, now.rcx, now.rbx, now.rsi, now.rdi, now.rbp, now.rsp, now.r8,
        now.r9,  now.r10, now.r11, now.r12, now.r13, now.r14, now.r15, now.rip,
    };
    memcpy(values, ordered, sizeof ordered);
}

uint64_t registers_from_sample(const uint64_t values[REGISTERS_SAMPLED_COUNT],
                               struct registers *registers) {
    struct user_regs_struct now = {0};
    unsigned long long *const ordered[REGISTERS_SAMPLED_COUNT] = {
        &now.rax, &now.rbx, &now.rcx, &now.rdx, &now.rsi, &now.rdi, &now.rbp, &now.rsp, &now.rip,
        &now.r8,  &now.r9,  &now.r10, &now.r11, &now.r12, &now.r13, &now.r14, &now.r15,
    };
    for (size_t i = 0; i < REGISTERS_SAMPLED_COUNT; i++)
        *ordered[i] = values[i];
    *registers = (struct registers){0};
    memcpy(registers->general, &now, sizeof now);
    return now.rsp;
}

struct call registers_call(const struct registers *registers) {
    struct user_regs_struct now = by_name(registers);
    /* To restart a call the kernel winds the thread back, and puts the call's number where its
     * result would be. A second signal finds it like that; rcx still has where the call returns. */
    if ((long)now.orig_rax >= 0 && now.rip + strlen(REGISTERS_SYSTEM_CALL) == now.rcx) {
        now.rax = (uint64_t)RESULT_RESTART;
        now.rip = now.rcx;
    }
    return (struct call){
        .number = (long)now.orig_rax,
        .result = (long)now.rax,
        .arguments = {now.rdi, now.rsi, now.rdx, now.r10, now.r8, now.r9},
        .next_instruction = now.rip,
        .stack = now.rsp,
    };
}

bool registers_read(pid_t thread, struct call *call) {
    struct registers registers;
    if (ptrace(PTRACE_GETREGS, thread, NULL, registers.general) < 0)
        return false;
    *call = registers_call(&registers);
    return true;
}

void registers_return(pid_t thread, const struct call *call) {
    struct user_regs_struct next;
    if (ptrace(PTRACE_GETREGS, thread, NULL, &next) < 0)
        return;
    next.orig_rax = (uint64_t)call->number;
    next.rax = (uint64_t)call->result;
    next.rdi = call->arguments[0];
    next.rsi = call->arguments[1];
    next.rdx = call->arguments[2];
    next.r10 = call->arguments[3];
    next.r8 = call->arguments[4];
    next.r9 = call->arguments[5];
    next.rip = call->next_instruction;
    ptrace(PTRACE_SETREGS, thread, NULL, &next);
}

void registers_issue(pid_t thread, const struct call *call) {
    struct call before = *call;
    before.number = -1;
    before.result = call->number; /* they share a register */
    before.next_instruction -= strlen(REGISTERS_SYSTEM_CALL);
    registers_return(thread, &before);
}

void registers_exec(pid_t thread, uint64_t path, uint64_t arguments, uint64_t environment) {
    /* mov $SYS_execve, %eax; syscall; hlt */
    static const uint8_t code[sizeof(long)] = {0xb8, SYS_execve, 0, 0, 0, 0x0f, 0x05, 0xf4};
    long word;
    memcpy(&word, code, sizeof word);
    struct call call;
    if (!registers_read(thread, &call) ||
        ptrace(PTRACE_POKETEXT, thread, call.next_instruction, word) < 0)
        return;
    call.arguments[0] = path;
    call.arguments[1] = arguments;
    call.arguments[2] = environment;
    registers_return(thread, &call);
}

#else

const bool registers_are_known = false;

bool registers_save(UNUSED pid_t thread, UNUSED struct registers *registers) {
    return false;
}

bool registers_restore(UNUSED pid_t thread, UNUSED const struct registers *registers) {
    return false;
}

bool registers_set_tripwire(UNUSED pid_t thread, UNUSED uint64_t address) {
    return false;
}

void registers_for_dwarf(UNUSED const struct registers *registers,
                         UNUSED uint64_t values[DWARF_REGISTERS]) {
}

uint64_t registers_from_sample(UNUSED const uint64_t values[REGISTERS_SAMPLED_COUNT],
                               UNUSED struct registers *registers) {
    return 0;
}

struct call registers_call(UNUSED const struct registers *registers) {
    return (struct call){0};
}

bool registers_read(UNUSED pid_t thread, UNUSED struct call *call) {
    return false;
}

void registers_return(UNUSED pid_t thread, UNUSED const struct call *call) {
}

void registers_issue(UNUSED pid_t thread, UNUSED const struct call *call) {
}

void registers_exec(UNUSED pid_t thread, UNUSED uint64_t path, UNUSED uint64_t arguments,
                    UNUSED uint64_t environment) {
}

#endif
