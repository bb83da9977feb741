#include "client/cli/words.h"

#include "common/memory.h"

void words_add(struct buffer *words, const char *word) {
    const char *ended[] = {word, NULL};
    MUST(buffer_append(words, (const void *)ended, sizeof ended));
    words->size -= sizeof word;
}

void words_add_all(struct buffer *words, const char *const *more) {
    for (; *more; more++)
        words_add(words, *more);
}

void words_add_option(struct buffer *words, const char *name, const char *value) {
    if (value)
        words_add_all(words, (const char *[]){name, value, NULL});
}

const char *const *words_of(const struct buffer *words) {
    static const char *const none[] = {NULL};
    return words->size > 0 ? BUFFER_ITEMS(words, const char *) : none;
}
