#include "common/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/macros.h"

void memory_exhausted(void) {
    log_error("out of memory");
    _exit(EXIT_FAILURE);
}

void memory_keep_spare(void) {
    mallopt(M_TRIM_THRESHOLD, 3 * MIB);
    mallopt(M_MMAP_THRESHOLD, MIB);
}

void *must_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    MUST(memory);
    return memory;
}

char *must_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    MUST(length >= 0);
    return text;
}

char *must_copy(const char *text) {
    char *copy = text ? strdup(text) : NULL;
    MUST(copy || !text);
    return copy;
}

void must_replace(char **text, const char *value) {
    char *copy = must_copy(value);
    free(*text);
    *text = copy;
}
