#include "agent/marshal/dollars.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

#define DIGITS "0123456789"

/* Names that mean the same to gdb on any processor, besides those that start with "_". */
#define BUILT_IN " pc sp fp ps lr bpnum cdir cwd "

static bool is_in_name(char character) {
    return isalnum((uint8_t)character) || character == '_';
}

static size_t measure_name(const char *text) {
    size_t size = 0;
    while (is_in_name(text[size]))
        size++;
    return size;
}

static size_t measure_quotation(const char *text) {
    size_t size = 1;
    while (text[size] && text[size] != text[0])
        size += text[size] == '\\' && text[size + 1] ? 2 : 1;
    return size + (text[size] != '\0');
}

static bool is_users(const struct dollars *dollars, const char *name, size_t size) {
    char *word = must_format(" %.*s ", (int)size, name);
    bool is_known = strstr(BUILT_IN, word) || strstr((char *)dollars->registers->data ?: "", word);
    free(word);
    bool is_function = name[size + strspn(name + size, " ")] == '(';
    return *name != '_' && !is_known && !is_function;
}

/* Counting from 1. */
static const char *recall(const struct dollars *dollars, uint64_t number) {
    bool is_there = number >= 1 && number <= BUFFER_COUNT(&dollars->history, char *);
    return is_there ? BUFFER_ITEMS(&dollars->history, char *)[number - 1] : "$_no_such_value";
}

/* Returns how much it has taken of the text, which starts with "$". */
static size_t translate_one(const struct dollars *dollars, const char *text, struct buffer *into) {
    bool is_relative = text[1] == '$';
    const char *name = text + 1 + is_relative;
    size_t size = measure_name(name);
    if (size > strspn(name, DIGITS)) {
        MUST(buffer_format(into, "%.*s", (int)(name + size - text), text) &&
             (!is_users(dollars, name, size) || buffer_format(into, "__%u", dollars->owner)));
    } else {
        uint64_t number = size ? strtoull(name, NULL, 10) : is_relative;
        uint64_t latest = BUFFER_COUNT(&dollars->history, char *);
        uint64_t back = number < latest ? latest - number : 0;
        MUST(buffer_format(into, "%s", recall(dollars, is_relative || !number ? back : number)));
    }
    return (size_t)(name + size - text);
}

char *dollars_translate(const struct dollars *dollars, const char *command) {
    struct buffer translation = {0};
    MUST(buffer_format(&translation, "%s", ""));
    for (const char *at = command; *at;) {
        if (*at == '$' && (at == command || !is_in_name(at[-1]))) {
            at += translate_one(dollars, at, &translation);
            continue;
        }
        size_t size = strchr("\"'", *at) ? measure_quotation(at) : 1 + strcspn(at + 1, "\"'$");
        MUST(buffer_format(&translation, "%.*s", (int)size, at));
        at += size;
    }
    return (char *)translation.data;
}

void dollars_remember(struct dollars *dollars, char *expression) {
    MUST(buffer_append(&dollars->history, (void *)&expression, sizeof expression));
}

void dollars_take_numbers(struct dollars *dollars, char *output, bool keeps) {
    char *end = output;
    for (const char *line = output; *line;) {
        size_t size = *line == '$' ? 1 + strspn(line + 1, DIGITS) : 0;
        if (size > 1 && starts_with(line + size, " = ")) {
            if (keeps)
                dollars_remember(dollars, must_format("%.*s", (int)size, line));
            line += size + strlen(" = ");
        }
        size = strcspn(line, "\n");
        size += line[size] != '\0';
        memmove(end, line, size);
        end += size;
        line += size;
    }
    *end = '\0';
}

void dollars_free(struct dollars *dollars) {
    buffer_free_pointers(&dollars->history);
}
