/* A value as gdb prints it, taken apart into its leaves: the numbers, strings and pointers within
 * its arrays, structures and containers. Any text is some value, if only a single leaf. */
#pragma once

#include "common/buffer.h"
#include "common/macros.h"
#include "common/text.h"

/* The way from a leaf out to the whole value, for which it is NULL. */
struct value_step {
    const struct value_step *outer;
    struct text name; /* of a member or a key; empty for an element */
    size_t position;
    size_t repeats; /* how many before it have that key too, as in a multimap */
    bool is_fortran;
};

typedef void value_visitor(void *context, const struct value_step *step, struct text leaf);

/* In the order in which they are printed. */
void value_walk(const char *printed, value_visitor *visit, void *context);

/* Appends what would follow the value's name: ".cells[3]", or "%cells(4)" in Fortran. Elements are
 * counted from the first that was printed. A key that repeats is "[7]", and then "[7]#2". */
void value_append_path(const struct value_step *step, struct buffer *path);

/* A copy without the addresses of C++ references, which differ between processes where the values
 * do not: "(int &) @0x7ffc: 5" becomes "5". */
char *value_without_referents(const char *printed);

/* Whether gdb may have left some of it out. */
bool value_is_abridged(const char *printed);

/* Whether it is a decimal number, NaN or an infinity. A character counts as its code. */
bool value_as_number(struct text leaf, double *number);
