/* The allocation policy. Code that libhalter links reports a failed allocation to its caller.
 * Programs cannot do anything useful without memory, so they use these, which exit instead. */
#pragma once

#include <stddef.h>

_Noreturn void memory_exhausted(void);

/* For a program that streams: keeps a few freed MB for reuse. By default the allocator gives each
 * window of messages back to the kernel, and takes a fault for every page of the next. */
void memory_keep_spare(void);

/* For a call whose only way to fail is to run out of memory. */
#define MUST(succeeded) ((succeeded) ? (void)0 : memory_exhausted())

#define NEW(type) ((type *)must_allocate(1, sizeof(type)))

/* All of these return memory for free(). must_allocate zeroes it. */
void *must_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *must_copy(const char *text); /* NULL for NULL */

/* Frees *text and puts a copy of `value`, or NULL, in its place. */
void must_replace(char **text, const char *value);
