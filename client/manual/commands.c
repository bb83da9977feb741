#include <string.h>

#include "client/cli/grammar/grammar.h"
#include "client/cli/text.h"
#include "client/manual/pages.h"
#include "client/manual/roff.h"

struct term {
    const char *name;
    const char *meaning;
};

static const struct term words[] = {
    {"JOB", "a job's id, or `last` for the newest"},
    {"SET", "a JOB, or some of its tasks: 3.7, 3.0-15,20, last.0-99:2"},
    {"TIME", "90 (seconds), 250ms, 90s, 5m, 2h, 7d"},
    {"SIZE", "4096, 512M, 2G: powers of 1024"},
    {0},
};

static const struct term variables[] = {
    {"HALTER_DIR, HALTER_ACCESS, HALTER_SSH", "stand in for `--dir`, `--access` and `--ssh`"},
    {"HALTER_GDB, HALTER_GDBSERVER", "the gdb and the gdbserver to use"},
    {"NO_COLOR", "turns off colour"},
    {0},
};

static const struct term statuses[] = {
    {"0", "done; for `run` and `wait`, every task succeeded. Otherwise those two exit as the first "
          "task to fail did"},
    {"124", "a task ran past `--timeout`"},
    {"125", "Halter's own error, bad usage included"},
    {"126, 127", "a task could not start; 127 if its program was not found"},
    {"128 + N", "a task was killed by signal N; 141 also if the reader of stdout closed it"},
    {"130", "tasks were cancelled, or the command was interrupted"},
    {0},
};

static void write_terms(FILE *page, const char *title, const struct term *terms) {
    fprintf(page, ".SH %s\n", title);
    for (; terms->name; terms++) {
        fprintf(page, ".TP\n.B %s\n", terms->name);
        roff_prose(page, terms->meaning);
    }
}

/* "halter-agents-debug" */
static struct phrase page_name(const struct command *command) {
    struct phrase name;
    snprintf(name.text, sizeof name.text, "halter %s", command->name);
    for (char *space; (space = strchr(name.text, ' '));)
        *space = '-';
    return name;
}

static void write_group(FILE *page, const struct option_group *group) {
    for (const struct option *option = group->options; option->name; option++) {
        fputs(".TP\n\\fB", page);
        roff_text(page, option->name, strlen(option->name), false);
        fputs("\\fI", page);
        struct option_form form = option_form(option);
        roff_text(page, form.text, strlen(form.text), false);
        fputs("\\fR\n", page);
        roff_prose(page, option->help);
    }
}

static void write_synopsis(FILE *page, const struct command *command) {
    fputs(".SH SYNOPSIS\n", page);
    const char *form = command->usage;
    do {
        size_t length = strcspn(form, "\n");
        fprintf(page, "\\fBhalter %s\\fR%s", command->name, length ? " " : "");
        roff_text(page, form, length, false);
        form += length;
        fputs(*form ? "\n.br\n" : "\n", page);
    } while (*form++);
}

static void write_command(const char *folder, const struct command *command) {
    FILE *page = roff_open(folder, page_name(command).text, 1, command->summary);
    write_synopsis(page, command);
    if (command->about) {
        fputs(".SH DESCRIPTION\n", page);
        roff_prose(page, command->about);
    }
    fputs(".SH OPTIONS\n", page);
    for (const struct option_group *const *group = command->groups; *group; group++) {
        if ((*group)->title)
            fprintf(page, ".SS %s\n", (*group)->title);
        write_group(page, *group);
    }
    fprintf(page, ".SS %s\n", common_options.title);
    write_group(page, &common_options);
    fputs(".SH EXAMPLES\n", page);
    roff_example(page, command->examples);
    fputs(".SH SEE ALSO\n.BR halter (1),\nand commands.md in " FURTHER_READING ".\n", page);
    roff_close(page);
}

static void write_overview(const char *folder) {
    FILE *page = roff_open(folder, "halter", 1,
                           "a task farm in which any task can be debugged where it runs");
    fputs(".SH SYNOPSIS\n.B halter\nCOMMAND [options]\n.SH DESCRIPTION\n", page);
    roff_prose(page,
               "Halter runs programs as tasks, many at once, and keeps what they write. The\n"
               "tasks of one submission are a job. A farm is a coordinator, which holds the\n"
               "queue and the results, and an agent on each machine that does the work. With\n"
               "no farm running, a job starts a local one:");
    roff_example(page, "halter run --array 1-4 -- echo task {}");
    fputs(".SH COMMANDS\n", page);
    for (const struct command *command = grammar_commands; command->name; command++) {
        if (command->section)
            fprintf(page, ".SS %s\n", command->section);
        fprintf(page, ".TP\n.BR %s (1)\n", page_name(command).text);
        roff_prose(page, command->summary);
    }
    fputs(".SH OPTIONS\n", page);
    write_group(page, &common_options);
    write_terms(page, "ARGUMENTS", words);
    write_terms(page, "ENVIRONMENT", variables);
    write_terms(page, "EXIT STATUS", statuses);
    fputs(".SH SEE ALSO\n.BR libhalter (3),\nand getting-started.md in " FURTHER_READING ".\n",
          page);
    roff_close(page);
}

void pages_of_commands(const char *folder) {
    write_overview(folder);
    for (const struct command *command = grammar_commands; command->name; command++)
        write_command(folder, command);
}
