#include "client/debugger/macros.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/events.h"
#include "client/debugger/script.h"
#include "client/debugger/state.h"
#include "client/debugger/verbs.h"
#include "common/memory.h"

struct macro {
    char *name;
    char *body;
    char *help; /* or NULL */
    bool is_alias;
    struct list_node in_engine;
};

static struct macro *find(const struct engine *engine, const char *name) {
    LIST_EACH (macro, &engine->macros, struct macro, in_engine)
        if (strcmp(macro->name, name) == 0)
            return macro;
    return NULL;
}

static bool define(struct engine *engine, const char *name, struct text body, bool is_alias) {
    if (!*name || name[syntax_measure_verb(name)])
        return events_fail(engine, "A command cannot be called \"%s\".", name);
    if (strcmp(verbs_spell_out(name) ?: "", name) == 0)
        return events_fail(engine, "`%s` is a command already.", name);
    struct text hooked = text_of(name);
    if ((text_take(&hooked, "hook-") || text_take(&hooked, "hookpost-")) &&
        !macros_exist(engine, hooked.at) &&
        !text_is(hooked, verbs_spell_out(hooked.at) ?: hooked.at))
        return events_fail(engine, "A hook takes its command's full name, `%s`.",
                           verbs_spell_out(hooked.at));
    struct macro *macro = find(engine, name) ?: NEW(struct macro);
    must_replace(&macro->name, name);
    free(macro->body);
    macro->body = must_format("%.*s", (int)body.size, body.at);
    macro->is_alias = is_alias;
    list_join(&engine->macros, &macro->in_engine);
    return true;
}

bool macros_define(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    return define(engine, words, engine->course.statement.body, false);
}

bool macros_alias(struct engine *engine, const struct verb *verb, char *words) {
    while (*words == '-')
        words_take(&words);
    char *name = strsep(&words, "=");
    return words ? define(engine, words_take(&name), text_of(words), true)
                 : verb_misused(engine, verb);
}

bool macros_document(struct engine *engine, UNUSED const struct verb *verb, char *words) {
    struct macro *macro = find(engine, words);
    struct text help = engine->course.statement.body;
    if (!macro)
        return events_fail(engine, "You have defined no command called \"%s\".", words);
    free(macro->help);
    macro->help = must_format("%.*s", (int)help.size, help.at);
    return true;
}

bool macros_exist(const struct engine *engine, const char *name) {
    return find(engine, name);
}

bool macros_call(struct engine *engine, const char *name, const char *words) {
    const struct macro *macro = find(engine, name);
    if (!macro)
        return false;
    char *commands = macro->is_alias ? must_format("%s %s", macro->body, words)
                                     : syntax_fill(macro->body, words);
    script_call(engine, commands);
    free(commands);
    return true;
}

static const char *find_hook(const struct engine *engine, const char *kind, const char *command) {
    char *name = must_format("%s-%s", kind, command);
    const struct macro *hook = find(engine, name);
    free(name);
    return hook ? hook->name : "";
}

bool macros_call_hooks(struct engine *engine, const char *name, const char *line) {
    const char *before = find_hook(engine, "hook", name);
    const char *after = find_hook(engine, "hookpost", name);
    if ((!*before && !*after) || engine->course.is_aside || engine->course.statement.is_block ||
        script_is_hooked(engine, name))
        return false;
    char *commands = must_format("%s\n%s\n%s", before, line, after);
    script_call_hooked(engine, commands, name);
    free(commands);
    return true;
}

bool macros_explain(struct engine *engine, const char *name) {
    const struct macro *macro = find(engine, name);
    if (macro)
        events_note_lines(engine, "", text_of(macro->help ?: macro->body));
    return macro;
}

void macros_list(struct engine *engine) {
    LIST_EACH (macro, &engine->macros, struct macro, in_engine) {
        const char *help = macro->help ?: "your own";
        events_note(engine, "%-36s %.*s", macro->name, (int)strcspn(help, "\n"), help);
    }
}

void macros_complete(const struct engine *engine, const char *start, struct buffer *words) {
    LIST_EACH (macro, &engine->macros, struct macro, in_engine)
        MUST(!word_abbreviates(start, macro->name, 0) || buffer_format(words, "%s\n", macro->name));
}

void macros_free(struct engine *engine) {
    LIST_EACH (macro, &engine->macros, struct macro, in_engine) {
        free(macro->name);
        free(macro->body);
        free(macro->help);
        free(macro);
    }
}
