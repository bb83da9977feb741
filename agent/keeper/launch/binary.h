/* What a keeper needs to know about ELF files. It never reads their debug information. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum binary_kind {
    BINARY_PLAIN,
    BINARY_SCRIPT,     /* or anything else that is not ELF */
    BINARY_FOREIGN,    /* unreadable, or with another size of word */
    BINARY_PRIVILEGED, /* setuid, setgid or with capabilities, which a traced exec does not grant */
    BINARY_TRACER,     /* it calls ptrace */
    BINARY_LEAK_CHECKED, /* which calls ptrace at its exit */
};

struct traits {
    enum binary_kind kind;
    bool has_symbols;
    bool is_fortran;
};

/* `status` is that of `path`. A file that was seen lately, and has not changed, is not opened. */
struct traits binary_classify(const char *path, const struct stat *status);

/* Whether a library's name, or a list of them, has that of a sanitizer with a leak checker. Those
 * trace their own process at exit, and fail if they cannot. */
bool binary_names_leak_checker(const char *libraries);

/* Where a symbol that the file defines lies, counted from the start of its first mapping. */
bool binary_find_symbol(const char *path, const char *name, uint64_t *offset);

/* The dynamic loader that a program asks for. */
bool binary_find_loader(const char *path, char loader[PATH_MAX]);
