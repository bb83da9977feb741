/* Finding the C library's symbols in another process, whether it is linked statically or not. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct libc_symbol {
    uint64_t address; /* 0 if it was not found */

    /* The mappings of the file that holds the library's code. */
    uint64_t start;
    uint64_t end;
};

/* The program's own definition comes first, as it does for the loader. */
struct libc_symbol libc_find(pid_t thread, const char *name);
