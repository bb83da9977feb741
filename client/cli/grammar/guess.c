#include "client/cli/grammar/guess.h"

#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_WORD = 32,
};

/* How many letters must be added, dropped, changed or swapped to turn one word into the other. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_WORD);
    size_t columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void guess_consider(struct guess *guess, const char *name) {
    const char *typed = guess->typed + strspn(guess->typed, "-");
    const char *word = name + strspn(name, "-");
    size_t length = strlen(typed);
    size_t distance = edit_distance(typed, word);
    if (length >= 3 && strncmp(typed, word, length) == 0)
        distance = MIN(distance, 1);
    if (distance <= MIN((length + 1) / 3, 2) && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}
