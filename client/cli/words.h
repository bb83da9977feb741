/* A buffer of pointers to strings, with a NULL after the last: a command line, or the values of a
 * repeated option. The strings stay their owners'. */
#pragma once

#include "common/buffer.h"

void words_add(struct buffer *words, const char *word);

/* `more` ends with NULL. */
void words_add_all(struct buffer *words, const char *const *more);

/* Adds both, unless the value is NULL. */
void words_add_option(struct buffer *words, const char *name, const char *value);

/* Lasts until the next is added. */
const char *const *words_of(const struct buffer *words);
