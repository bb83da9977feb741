#include "client/debugger/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

static const struct opener {
    const char *name;
    size_t shortest;
    bool is_foreign;
    bool stands_alone; /* with words after it, it is whole */
} openers[] = {
    {"if", 2, false, false},       {"while", 3, false, false},   {"define", 3, false, false},
    {"commands", 4, false, false}, {"document", 3, true, false}, {"python", 2, true, true},
};

char *words_take(char **words) {
    char *word = *words + strspn(*words, " \t");
    char *end = word + strcspn(word, " \t");
    *words = end + strspn(end, " \t");
    *end = '\0';
    return word;
}

bool word_abbreviates(const char *word, const char *name, size_t shortest) {
    return strlen(word) >= shortest && strncmp(word, name, strlen(word)) == 0;
}

size_t syntax_measure_verb(const char *line) {
    size_t size = 0;
    while (isalnum((uint8_t)line[size]) || line[size] == '_' || (size > 0 && line[size] == '-'))
        size++;
    return size;
}

/* ---- Blocks */

static const struct opener *find_opener(char *line) {
    while (starts_with(line, "on ")) {
        words_take(&line);
        words_take(&line);
    }
    size_t size = syntax_measure_verb(line);
    bool is_alone = line[size] == '\0';
    line[size] = '\0';
    for (const struct opener *opener = openers; opener < openers + COUNT_OF(openers); opener++)
        if (word_abbreviates(line, opener->name, opener->shortest))
            return is_alone || !opener->stands_alone ? opener : NULL;
    return NULL;
}

static struct text trim(struct text text) {
    while (text.size > 0 && isspace((uint8_t)text.at[0]))
        text = (struct text){text.at + 1, text.size - 1};
    while (text.size > 0 && isspace((uint8_t)text.at[text.size - 1]))
        text.size--;
    return text;
}

void syntax_follow(struct nesting *nesting, struct text line) {
    line = trim(line);
    if (nesting->depth > 0 && text_is(line, "end")) {
        *nesting = (struct nesting){nesting->depth - 1, false};
    } else if (!nesting->is_foreign) {
        char *copy = must_format("%.*s", (int)line.size, line.at);
        const struct opener *opener = find_opener(copy);
        free(copy);
        if (opener)
            *nesting = (struct nesting){nesting->depth + 1, opener->is_foreign};
    }
}

bool syntax_take(struct text *script, struct statement *statement) {
    struct nesting nesting = {0};
    struct text head = trim(text_take_field(script, '\n'));
    syntax_follow(&nesting, head);
    *statement = (struct statement){head, {script->at, 0}, {script->at, 0}, nesting.depth > 0};
    bool may_branch = !nesting.is_foreign;
    for (struct text *part = &statement->body; nesting.depth > 0 && script->size > 0;) {
        struct text line = text_take_field(script, '\n');
        syntax_follow(&nesting, line);
        if (may_branch && nesting.depth == 1 && text_is(trim(line), "else")) {
            part = &statement->otherwise;
            part->at = script->at;
            may_branch = false;
        } else if (nesting.depth > 0) {
            part->size = (size_t)(script->at - part->at);
        }
    }
    return nesting.depth == 0;
}

/* ---- Arguments */

static bool is_among(char character, const char *set) {
    return character && strchr(set, character);
}

struct text syntax_take_item(struct text *items, const char *separators) {
    *items = trim(*items);
    size_t size = 0;
    char quote = '\0';
    for (int depth = 0; size < items->size; size++) {
        char next = items->at[size];
        if (next == '\\' && size + 1 < items->size)
            size++;
        else if (quote ? next == quote : is_among(next, "\"'"))
            quote = (char)(quote ? '\0' : next);
        else if (!quote && depth <= 0 && is_among(next, separators))
            break;
        else if (!quote)
            depth += is_among(next, "([{") - is_among(next, ")]}");
    }
    struct text item = {items->at, size};
    size = MIN(size + 1, items->size);
    *items = trim((struct text){items->at + size, items->size - size});
    return trim(item);
}

char *syntax_fill(const char *body, const char *arguments) {
    struct buffer list = {0};
    for (struct text rest = trim(text_of(arguments)); rest.size > 0;) {
        struct text argument = syntax_take_item(&rest, " \t");
        MUST(buffer_append(&list, &argument, sizeof argument));
    }
    size_t count = BUFFER_COUNT(&list, struct text);
    struct buffer filled = {0};
    for (const char *mark; (mark = strstr(body, "$arg"));) {
        char *end = (char *)mark + strlen("$arg");
        size_t number = isdigit((uint8_t)*end) ? strtoul(end, &end, 10) : 0;
        MUST(buffer_format(&filled, "%.*s", (int)(mark - body), body));
        if (end == mark + strlen("$arg")) {
            bool is_count = *end == 'c' && !isalnum((uint8_t)end[1]);
            MUST(is_count ? buffer_format(&filled, "%zu", count) : buffer_format(&filled, "$arg"));
            end += is_count;
        } else if (number < count) {
            struct text argument = BUFFER_ITEMS(&list, struct text)[number];
            MUST(buffer_append(&filled, argument.at, argument.size));
        } else {
            MUST(buffer_format(&filled, "%.*s", (int)(end - mark), mark));
        }
        body = end;
    }
    MUST(buffer_format(&filled, "%s", body));
    buffer_free(&list);
    return (char *)filled.data;
}
