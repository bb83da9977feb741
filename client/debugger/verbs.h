/* The table of commands, with their help and completion. */
#pragma once

#include "client/debugger/engine.h"

struct verb;

/* `words` are what follows the verb, without spaces around them, and may be overwritten. */
typedef bool verb_handler(struct engine *engine, const struct verb *verb, char *words);

enum verb_trait {
    VERB_NEEDS_TASKS = 1 << 0,
    VERB_NEEDS_WORDS = 1 << 1,
    VERB_REPEATS = 1 << 2,
    VERB_TAKES_PLACE = 1 << 3, /* its first word is a place in the program */
    VERB_TAKES_BLOCK = 1 << 4,
};

struct verb {
    const char *name;
    const char *shortest; /* abbreviation */
    verb_handler *handle;
    unsigned traits;
    const char *usage; /* of what follows it */
    const char *help;  /* NULL keeps it out of the list */
    const char *alias;
};

/* Carries out a line for course.ids. */
bool verbs_obey(struct engine *engine, char *line);

/* Likewise, but leaves alone what an empty line repeats. */
void verbs_obey_aside(struct engine *engine, const char *line);

/* The full name of the verb that a word stands for, or NULL. */
const char *verbs_spell_out(const char *word);
void verbs_complete(struct engine *engine, const char *line);
bool verb_misused(struct engine *engine, const struct verb *verb);
bool verb_is(const struct verb *verb, const char *name);
