/* Every command with its options, as one table for parsing, help, the manual and completion. */
#pragma once

#include "client/cli/command.h"
#include "client/cli/grammar/options.h"

enum program_rule {
    PROGRAM_NEVER,
    PROGRAM_REQUIRED, /* it starts after "--", or at the first word that is no option */
    PROGRAM_OPTIONAL, /* it starts after "--", and stands in place of the operands */
    PROGRAM_ADDED,    /* it starts after "--", and follows the operands */
    PROGRAM_WORDS,    /* any words after "--", or none, which are for another program */
};

/* What --ssh means for a command. */
enum venue {
    VENUE_ANYWHERE,  /* it runs here, and reaches the farm through ssh */
    VENUE_FARM_HOST, /* it runs on that host */
    VENUE_HERE,      /* it is refused */
};

enum {
    MAX_GROUPS = 8,
};

struct command {
    const char *name; /* one word or two */
    int (*run)(const struct invocation *invocation);
    const char *section; /* the heading in the overview that starts here, if one does */
    const char *summary;
    const char *usage;    /* what follows the name; a line for each form */
    const char *synonyms; /* what other tools call it, as choices, for a suggestion */
    const char *about;
    const char *examples;
    /* What each is: choices, if it starts in lower case; or else placeholders, for complete.c. */
    const char *operands[MAX_OPERANDS];
    size_t least_operands;
    enum program_rule program; /* a list or an open job can do without one that is required */
    enum venue venue;
    const struct option_group *groups[MAX_GROUPS]; /* ends with NULL */
};

/* Ends with a zeroed one. */
extern const struct command grammar_commands[];

/* The command called "first second", or else "first"; or NULL. `second` may be NULL. */
const struct command *grammar_find_command(const char *first, const char *second);

/* Whether this is the first word of a name that has two. */
bool grammar_is_family(const char *first);

/* The second word of the command's name, if its first is `first`; otherwise NULL. */
const char *grammar_second_word(const struct command *command, const char *first);

/* One of the command's options or of every command's, or NULL. Either pointer may be NULL. */
const struct option *grammar_find_option(const struct command *command, const char *name,
                                         const struct option_group **owner);
