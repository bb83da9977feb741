#include "client/cli/grammar/help.h"

#include <stdio.h>
#include <string.h>

#include "common/macros.h"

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

static void print_overview(void) {
    console_print("Halter is a task farm in which any task can be debugged where it runs.\n\n"
                  "Usage: halter COMMAND [options]\n");
    for (const struct command *command = grammar_commands; command->name; command++) {
        if (command->section)
            print_heading(command->section);
        console_print("  %-14s%s\n", command->name, command->summary);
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
    if (command->examples) {
        print_heading("Examples");
        print_lines("  ", "  ", command->examples);
    }
}

int command_help(const struct invocation *invocation) {
    const char *const *words = invocation->operands;
    const struct command *command = words[0] ? grammar_find_command(words[0], words[1]) : NULL;
    if (words[0] && !command) {
        help_unknown_command(words[0], words[1]);
        return STATUS_ERROR;
    }
    help_print(command);
    return 0;
}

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

struct guess {
    const char *typed;
    const char *best; /* NULL until something is close */
    size_t distance;
};

static void consider(struct guess *guess, const char *name) {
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

bool help_unknown_command(const char *first, const char *second) {
    char typed[2 * LONGEST_WORD];
    snprintf(typed, sizeof typed, "%s%s%s", first, second ? " " : "", second ? second : "");
    struct guess guess = {.typed = typed};
    for (const struct command *command = grammar_commands; command->name; command++)
        consider(&guess, command->name);
    if (guess.best)
        return console_fail("there is no command '%s'; did you mean '%s'?", typed, guess.best);
    return console_fail("there is no command '%s' (see `halter help`)", typed);
}

static void consider_group(struct guess *guess, const struct option_group *group) {
    for (const struct option *option = group->options; option->name; option++)
        consider(guess, option->name);
}

bool help_unknown_option(const struct command *command, const char *name) {
    struct guess guess = {.typed = name};
    consider_group(&guess, &common_options);
    for (size_t i = 0; command && command->groups[i]; i++)
        consider_group(&guess, command->groups[i]);
    if (guess.best)
        return console_fail("there is no option %s; did you mean %s?", name, guess.best);
    if (command)
        return console_fail("'%s' has no option %s (see `halter help %s`)", command->name, name,
                            command->name);
    return console_fail("%s cannot come before the command's name (see `halter help`)", name);
}
