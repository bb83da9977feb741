/* What a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

/* Set `typed`, and zero the rest. */
struct guess {
    const char *typed;
    const char *best; /* NULL until something is close */
    size_t distance;
};

/* Dashes at the start of either count for nothing. Of names that are as close, the first wins. */
void guess_consider(struct guess *guess, const char *name);
