/* What the generated wrappers are made of.
 *
 * Every argument of every MPI function is an integer or a pointer, and so travels as one machine
 * word. That lets one wrapper serve any MPI, whatever its handles are, and leaves their differences
 * to abi.h. Each function is wrapped under both of its names, because Fortran's bindings and a
 * program's own wrappers call the second. They are weak, to give way to those wrappers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agent/probes/trace/hints.h"

/* The upper half of one that holds an int is rubbish. */
typedef uintptr_t word;

enum {
    FEW_ARGUMENTS = 6, /* most functions have no more, and these go in registers */
    MOST_ARGUMENTS = 13,
};

enum form {
    FORM_BLOCKING,
    FORM_IMMEDIATE,  /* MPI_Isend */
    FORM_PERSISTENT, /* MPI_Send_init */
};

struct function {
    const char *name; /* "PMPI_Send" */
    uint8_t last;     /* the position of its last argument */
    void *_Atomic originals[2];

    /* From its first traced call on. */
    const struct meaning *meaning;
    enum form form;
    bool is_large;         /* its counts are MPI_Counts */
    struct site *anywhere; /* for its calls from places that there is no room to tell apart */
    struct site *recent;   /* of its latest call that came through no binding */
    const void *recent_return;
};

/* `arguments` are padded to FEW_ARGUMENTS, or else to MOST_ARGUMENTS. `frame` is the wrapper's. */
int tracer_call(struct function *function, bool is_shifted, word *arguments, void *const *frame);

#define WRAP_AS(symbol, function, is_shifted, last, parameters, ...)                               \
    __attribute__((weak, visibility("default"))) int symbol parameters;                            \
    int symbol parameters {                                                                        \
        word arguments[(last) < FEW_ARGUMENTS ? FEW_ARGUMENTS : MOST_ARGUMENTS] = {__VA_ARGS__};   \
        return tracer_call(function, is_shifted, arguments, __builtin_frame_address(0));           \
    }

#define WRAP(stem, position, parameters, ...)                                                      \
    static struct function function_##stem = {.name = "PMPI_" #stem, .last = (position)};          \
    WRAP_AS(MPI_##stem, &function_##stem, false, position, parameters, __VA_ARGS__)                \
    WRAP_AS(PMPI_##stem, &function_##stem, true, position, parameters, __VA_ARGS__)
