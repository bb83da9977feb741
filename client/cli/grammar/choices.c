#include "client/cli/grammar/choices.h"

#include <string.h>

#include "client/cli/grammar/guess.h"
#include "common/buffer.h"
#include "common/memory.h"

int choices_find(const char *choices, const char *word) {
    char *rest = strdupa(choices);
    for (int place = 0; rest; place++)
        if (strcmp(strsep(&rest, "|"), word) == 0)
            return place;
    return -1;
}

bool choices_check(const char *choices, const char *word, struct error *error) {
    if (choices_find(choices, word) >= 0)
        return true;
    struct guess guess = {.typed = word};
    struct buffer listed = {0};
    for (char *rest = strdupa(choices); rest;) {
        const char *choice = strsep(&rest, "|");
        MUST(buffer_format(&listed, "%s%s", listed.size == 0 ? "" : rest ? ", " : " or ", choice));
        guess_consider(&guess, choice);
    }
    if (guess.best && strchr(choices, '|'))
        MUST(buffer_format(&listed, "; did you mean '%s'?", guess.best));
    fail(error, ERROR_INVALID, "'%.100s' is not %s", word, (const char *)listed.data);
    buffer_free(&listed);
    return false;
}
