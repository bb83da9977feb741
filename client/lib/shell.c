#include "client/lib/shell.h"

#include <ctype.h>
#include <string.h>

#include "common/macros.h"
#include "common/text.h"
#include "proto/model/quote.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Their script is their first operand, if -c is among their options. */
static const char *const *const shells = NAMES("sh", "ash", "bash", "rbash", "dash", "ksh", "mksh",
                                               "zsh", "yash", "posh", "csh", "tcsh", "fish");

/* These hand the word after -c to a shell, wherever it stands. */
static const char *const *const wrappers = NAMES("su", "runuser", "sg", "flock", "script");

static bool is_one_of(const char *word, const char *const *names) {
    for (; *names; names++)
        if (strcmp(word, *names) == 0)
            return true;
    return false;
}

/* Whatever its folder, and whatever its version: /bin/ksh93, bash-5.2. */
static bool is_program(const char *word, const char *const *names) {
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    size_t length = strcspn(name, "0123456789-");
    for (; *names && !name[length + strspn(name + length, "0123456789-.")]; names++)
        if (strlen(*names) == length && strncmp(name, *names, length) == 0)
            return true;
    return false;
}

static bool asks_for_script(const char *option) {
    return strcmp(option, "--command") == 0 ||
           (option[0] == '-' && option[1] != '-' && strchr(option, 'c'));
}

static bool takes_value(const char *option) {
    return option[1] == '-' ? is_one_of(option, NAMES("--rcfile", "--init-file"))
                            : strpbrk(option, "oO") != NULL;
}

static const char *const *script_of_shell(const char *const *words) {
    bool has_script = false;
    for (; *words && (**words == '-' || **words == '+'); words++) {
        if (is_one_of(*words, NAMES("-", "--")))
            return has_script ? words + 1 : NULL;
        has_script |= asks_for_script(*words);
        words += takes_value(*words) && words[1];
    }
    return has_script ? words : NULL;
}

static const char *const *script_of_wrapper(const char *const *words) {
    for (; *words; words++)
        if (asks_for_script(*words))
            return words + 1;
    return NULL;
}

static const char *const *script_of(const char *const *program) {
    if (is_program(*program, shells))
        return script_of_shell(program + 1);
    return is_program(*program, wrappers) ? script_of_wrapper(program + 1) : NULL;
}

const char *const *shell_find_script(const char *const *words) {
    for (; *words; words++) {
        const char *const *script = script_of(words);
        if (script && *script && strstr(*script, "{}"))
            return script;
    }
    return NULL;
}

/* The quotes and brackets that are open at some point of a script, outermost first. */
struct nesting {
    char open[32];
    size_t depth;
};

static int innermost(const struct nesting *nesting) {
    return nesting->depth > 0 ? nesting->open[nesting->depth - 1] : '\0';
}

/* Takes the character at `at`, and returns how many go with it. */
static size_t step(struct nesting *nesting, const char *at) {
    int inside = innermost(nesting);
    if (inside && *at == (inside == '(' ? ')' : inside)) {
        nesting->depth--;
        return 1;
    }
    if (inside == '\'')
        return 1;
    if (*at == '\\')
        return at[1] && at[1] != '{' ? 2 : 1;
    size_t length = at[0] == '$' && at[1] == '(' ? 2 : 1;
    if ((length == 2 || strchr(inside == '"' ? "`" : "`('\"", *at)) &&
        nesting->depth < sizeof nesting->open)
        nesting->open[nesting->depth++] = at[length - 1];
    return length;
}

static const char *replacement(const struct nesting *nesting, char next) {
    if (innermost(nesting) == '"')
        return isalnum((unsigned char)next) || next == '_' ? "${HALTER_INPUT}" : "$HALTER_INPUT";
    return innermost(nesting) == '\'' ? "'\"$HALTER_INPUT\"'" : "\"$HALTER_INPUT\"";
}

/* The length of the "{}" at `at`, with any quoting that would only be in the way; or 0. */
static size_t match_placeholder(const struct nesting *nesting, const char *at) {
    static const char *const spellings[] = {"{}", "'{}'", "\\{}"};
    bool is_quoted = innermost(nesting) == '\'' || innermost(nesting) == '"';
    for (size_t i = 0; i < (is_quoted ? 1 : COUNT_OF(spellings)); i++)
        if (starts_with(at, spellings[i]))
            return strlen(spellings[i]);
    return 0;
}

bool shell_rewrite(const char *script, struct buffer *text) {
    /* Here each input is meant to be a command, and the user should say so. */
    if (strcmp(script, "{}") == 0)
        return buffer_format(text, "eval \"$HALTER_INPUT\"");
    struct nesting nesting = {0};
    bool done = buffer_format(text, "%s", "");
    for (size_t length; done && *script; script += length) {
        if ((length = match_placeholder(&nesting, script))) {
            done = buffer_format(text, "%s", replacement(&nesting, script[length]));
        } else {
            length = step(&nesting, script);
            done = buffer_format(text, "%.*s", (int)length, script);
        }
    }
    return done;
}

bool shell_suggest(const char *const *words, struct buffer *text) {
    const char *const *script = shell_find_script(words);
    struct buffer mended = {0};
    bool done = true;
    for (const char *const *word = words; done && *word; word++) {
        mended.size = 0;
        done = (word == words || buffer_format(text, " ")) &&
               (word != script || shell_rewrite(*word, &mended)) &&
               quote_word(word == script ? (const char *)mended.data : *word, text);
        if (word == script)
            script = shell_find_script(word + 1);
    }
    buffer_free(&mended);
    return done;
}
