#include "client/cli/grammar/help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/grammar/choices.h"
#include "client/cli/grammar/guess.h"
#include "common/memory.h"

enum {
    HELP_COLUMN = 25,
    LONGEST_WORD = 32,
};

static void print_heading(const char *title) {
    console_print("\n%s%s:%s\n", console_colour(STDOUT_FILENO, COLOUR_BOLD), title,
                  console_colour(STDOUT_FILENO, COLOUR_NONE));
}

/* Each line of `text`, after `first` or else `other`. */
static void print_lines(const char *first, const char *other, const char *text) {
    const char *lead = first;
    do {
        int length = (int)strcspn(text, "\n");
        console_print("%s%.*s\n", lead, length, text);
        text += length;
        lead = other;
    } while (*text++);
}

static void print_option(const struct option *option) {
    char form[64];
    snprintf(form, sizeof form, "  %s%s ", option->name, option_form(option).text);

    char margin[HELP_COLUMN + 1];
    snprintf(margin, sizeof margin, "%*s", HELP_COLUMN, "");
    int room = HELP_COLUMN - (int)strlen(form);
    if (room < 0)
        console_print("%.*s\n", (int)strlen(form) - 1, form);
    else
        console_print("%-*s", HELP_COLUMN, form);
    print_lines(room < 0 ? margin : "", margin, option->help);
}

static void print_group(const struct option_group *group, bool first) {
    if (group->title || first)
        print_heading(group->title ? group->title : "Options");
    for (const struct option *option = group->options; option->name; option++)
        print_option(option);
}

static void print_summary(const struct command *command) {
    console_print("  %-14s%s\n", command->name, command->summary);
}

static void print_family(const char *first, const char *title) {
    print_heading(title);
    for (const struct command *command = grammar_commands; command->name; command++)
        if (grammar_second_word(command, first))
            print_summary(command);
}

static void print_overview(void) {
    console_print("Halter is a task farm in which any task can be debugged where it runs.\n\n"
                  "Usage: halter COMMAND [options]\n");
    for (const struct command *command = grammar_commands; command->name; command++) {
        if (command->section)
            print_heading(command->section);
        print_summary(command);
    }
    print_group(&common_options, true);
    console_print("\nA JOB is its id, or 'last'. A SET is a job or some of its tasks: 3.0-15,20.\n"
                  "To begin, try: halter run --array 1-4 -- echo task {}\n");
}

void help_print(const struct command *command) {
    if (!command) {
        print_overview();
        return;
    }
    console_print("halter %s: %s\n", command->name, command->summary);
    char lead[LONGEST_WORD];
    snprintf(lead, sizeof lead, "  halter %s%s", command->name, *command->usage ? " " : "");
    print_heading("Usage");
    print_lines(lead, lead, command->usage);
    if (command->about)
        console_print("\n%s\n", command->about);
    for (size_t i = 0; command->groups[i]; i++)
        print_group(command->groups[i], i == 0);
    print_group(&common_options, true);
    print_heading("Examples");
    print_lines("  ", "  ", command->examples);
    if (grammar_is_family(command->name))
        print_family(command->name, "See also");
}

int command_help(const struct invocation *invocation) {
    const char *first = invocation->operands[0];
    const char *second = invocation->operands[1];
    const struct command *command = first ? grammar_find_command(first, second) : NULL;
    if (first && !command && !second && grammar_is_family(first)) {
        console_print("Usage: halter %s COMMAND [options]\n", first);
        print_family(first, "Commands");
    } else if (!first || (command && (!second || grammar_second_word(command, first)))) {
        help_print(command);
    } else {
        help_unknown_command(first, second);
        return STATUS_ERROR;
    }
    return 0;
}

/* ---- Mistakes */

bool help_misused(const struct command *command, const char *problem) {
    return console_fail("%s; usage: halter %s%s%.*s", problem, command->name,
                        *command->usage ? " " : "", (int)strcspn(command->usage, "\n"),
                        command->usage);
}

static const char *guess_command(const char *typed) {
    struct guess guess = {.typed = typed};
    for (const struct command *command = grammar_commands; command->name; command++) {
        if (command->synonyms && choices_find(command->synonyms, typed) >= 0)
            return command->name;
        guess_consider(&guess, command->name);
    }
    guess_consider(&guess, "--version");
    return guess.best;
}

bool help_unknown_command(const char *first, const char *second) {
    if (!second && grammar_is_family(first))
        return console_fail("`halter %s` needs a second word (see `halter help %s`)", first, first);
    char *typed = second ? must_format("%s %s", first, second) : must_copy(first);
    const char *meant = guess_command(typed);
    if (meant)
        console_fail("there is no command '%s'; did you mean '%s'?", typed, meant);
    else
        console_fail("there is no command '%s' (see `halter help`)", typed);
    free(typed);
    return false;
}

static void consider_group(struct guess *guess, const struct option_group *group) {
    for (const struct option *option = group->options; option->name; option++)
        guess_consider(guess, option->name);
}

/* The first command that has the option, or NULL. */
static const struct command *find_taker(const char *name) {
    const struct command *command = grammar_commands;
    while (command->name && !grammar_find_option(command, name, NULL))
        command++;
    return command->name ? command : NULL;
}

bool help_unknown_option(const struct command *command, const char *name) {
    struct guess guess = {.typed = name};
    consider_group(&guess, &common_options);
    for (size_t i = 0; command && command->groups[i]; i++)
        consider_group(&guess, command->groups[i]);
    const struct command *taker = find_taker(name);

    if (!command && taker)
        return console_fail("%s cannot come before the command's name (see `halter help`)", name);
    if (!command && guess.best)
        return console_fail("there is no option %s; did you mean %s?", name, guess.best);
    if (!command)
        return console_fail("there is no option %s (see `halter help`)", name);
    if (guess.best)
        return console_fail("`halter %s` has no option %s; did you mean %s?", command->name, name,
                            guess.best);
    if (taker)
        return console_fail(
            "`halter %s` has no option %s, though `halter %s` has (see `halter help %s`)",
            command->name, name, taker->name, command->name);
    return console_fail("`halter %s` has no option %s (see `halter help %s`)", command->name, name,
                        command->name);
}
