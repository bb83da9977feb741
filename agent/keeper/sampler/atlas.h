/* Unwinding one process's stacks in a few microseconds, by the rules that the guide has told of its
 * code so far. A stack that leaves those is the guide's to unwind. */
#pragma once

#include "agent/keeper/sampler/guide.h"
#include "agent/keeper/watch/registers.h"
#include "proto/profile/sieve.h"

struct atlas {
    struct guide *guide;
    Wire__Diagnosis *catalogue; /* of modules, for all of a tree's atlases */
    struct sieve_frame root;

    int memory;         /* its /proc/PID/mem, or -1 */
    uint64_t layout;    /* as the guide knows it */
    uint64_t code_size; /* by which a change of libraries is noticed */
    struct buffer rules;
};

/* Where a walk begins. */
struct foothold {
    pid_t thread;
    const struct registers *registers; /* or NULL, if only these are known: */
    uint64_t stack;
    uint64_t instruction;
    ProtobufCBinaryData top; /* what was at `stack`, if the thread has run on since */
};

/* For the program that the process runs now. Set the first two members beforehand. */
void atlas_open(struct atlas *atlas, pid_t thread, const char *program);
void atlas_close(struct atlas *atlas);

/* Whether the process has gone, or gone on to another program. */
bool atlas_is_outdated(const struct atlas *atlas);

/* Forgets the rules if the process has loaded or unloaded a library. */
void atlas_review(struct atlas *atlas, pid_t thread);

/* False if there is no stack to be had, and `stack` then says so. */
bool atlas_walk(struct atlas *atlas, const struct foothold *foothold, struct sieve_stack *stack);

void atlas_draw_blank(const struct atlas *atlas, struct sieve_stack *stack);

/* Adds the kernel as the innermost frame. It replaces one that is alone, or that leaves no room. */
void atlas_draw_kernel(struct sieve_stack *stack);
