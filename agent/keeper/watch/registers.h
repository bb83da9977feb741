/* A stopped tracee's registers. This, and the examiner's frame_pointer.c, is all that depends on
 * the architecture. Where it is not written, tasks run unwatched. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/procfs.h>
#include <sys/types.h>

extern const bool registers_are_known;

#define REGISTERS_MACHINE EM_X86_64

/* The instruction that makes a system call. */
#define REGISTERS_SYSTEM_CALL "\x0f\x05"

/* ---- All of them */

struct registers {
    elf_gregset_t general;
    elf_fpregset_t floating;
};

bool registers_save(pid_t thread, struct registers *registers);
bool registers_restore(pid_t thread, const struct registers *registers);

/* Has the thread take SIGTRAP on reaching `address`, or no longer if that is 0. It uses a debug
 * register, so no code changes. Exec undoes it, fork does not copy it, and detaching leaves it. */
bool registers_set_tripwire(pid_t thread, uint64_t address);

/* As unwinding tables number them. */
enum {
    DWARF_FRAME = 6,
    DWARF_STACK = 7,
    DWARF_INSTRUCTION = 16,
    DWARF_REGISTERS,
};

void registers_for_dwarf(const struct registers *registers, uint64_t values[DWARF_REGISTERS]);

/* The general ones, as perf_event_open is asked for them. */
enum {
    REGISTERS_SAMPLED = 0xff01ff,
    REGISTERS_SAMPLED_COUNT = 17,
};

/* Returns the stack pointer. */
uint64_t registers_from_sample(const uint64_t values[REGISTERS_SAMPLED_COUNT],
                               struct registers *registers);

/* ---- Seen as the system call that the thread is in, or is leaving */

/* Results of the kernel's own, which only a tracer sees. */
enum {
    RESULT_RESTART = -512,                /* ERESTARTSYS */
    RESULT_RESTART_UNLESS_HANDLED = -514, /* ERESTARTNOHAND */
};

struct call {
    long number; /* negative if the thread was stopped in its own code */
    long result; /* -ENOSYS on the way in */
    uint64_t arguments[6];
    uint64_t next_instruction;
    uint64_t stack;
};

struct call registers_call(const struct registers *registers);
bool registers_read(pid_t thread, struct call *call);

/* Once resumed, the thread returns from this call. */
void registers_return(pid_t thread, const struct call *call);

/* Once resumed, the thread makes this call, by the instruction that made the one it is leaving. */
void registers_issue(pid_t thread, const struct call *call);

/* Once resumed from the stop after an exec, the thread execs again with these. It overwrites the
 * program's entry point. */
void registers_exec(pid_t thread, uint64_t path, uint64_t arguments, uint64_t environment);
