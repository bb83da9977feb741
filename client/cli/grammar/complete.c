/* halter complete: what could stand in place of the last word of a command line.
 *
 * The scripts in client/completion/ read its lines, whose fields have tabs between them:
 *
 *   word TEXT DESCRIPTION   a whole word that starts as the last one does
 *   files, folders          the shell should offer these too
 *   program N               from word N on, counted from 0, it is another program's command line */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/farm/farms.h"
#include "client/cli/grammar/grammar.h"
#include "client/cli/grammar/invocation.h"
#include "client/cli/text.h"
#include "client/lib/remote.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    PATIENCE = 1, /* seconds, for a farm that does not answer */
    DESCRIPTION_WIDTH = 60,
};

struct completion {
    struct invocation line; /* the words before the last, as far as they make sense */
    const char *word;       /* the last */
    const char *stem;       /* the end of that, after any "--option=" or "first,second," */
};

static void offer(const struct completion *completion, const char *text, const char *description) {
    if (!starts_with(text, completion->stem))
        return;
    struct buffer line = {0};
    MUST(buffer_format(&line, "word\t%.*s", (int)(completion->stem - completion->word),
                       completion->word));
    text_append_harmless(&line, text, strlen(text), SIZE_MAX);
    MUST(buffer_format(&line, "\t"));
    text_append_harmless(&line, description, strlen(description), DESCRIPTION_WIDTH);
    console_print("%s\n", (const char *)line.data);
    buffer_free(&line);
}

static void offer_number(const struct completion *completion, uint64_t id, const char *about) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, id);
    offer(completion, text, about);
}

/* ---- What the farm knows. Listings only read, so none of them starts one. */

static void give_up(UNUSED int signal) {
    _exit(0);
}

/* NULL for a farm behind ssh, which might ask for a password. */
static halter_client *reach_farm(struct completion *completion) {
    console_flush();
    signal(SIGALRM, give_up);
    alarm(PATIENCE);
    bool is_remote = remote_host(&(halter_connect_options){.ssh = completion->line.ssh});
    return !is_remote && farms_choose(&completion->line) ? command_connect(&completion->line)
                                                         : NULL;
}

static void leave_farm(halter_client *client) {
    halter_disconnect(client);
    alarm(0);
}

static void offer_jobs(struct completion *completion) {
    offer(completion, "last", "the newest job");
    if (completion->stem[strspn(completion->stem, "0123456789")])
        return;
    halter_client *client = reach_farm(completion);
    halter_listing *listing = client ? halter_list_jobs(client, NULL) : NULL;
    for (halter_job *job; listing && halter_listing_next_job(listing, &job, NULL) == HALTER_OK;) {
        char *about = must_format("%s: %s", halter_state_name(halter_job_state(job)),
                                  halter_job_name(job) ?: halter_job_command(job));
        offer_number(completion, halter_job_id(job), about);
        free(about);
    }
    halter_listing_free(listing);
    leave_farm(client);
}

static void offer_agents(struct completion *completion) {
    halter_client *client = reach_farm(completion);
    halter_listing *listing = client ? halter_list_agents(client, NULL) : NULL;
    const halter_agent_info *agent;
    while (listing && halter_listing_next_agent(listing, &agent, NULL) == HALTER_OK)
        offer(completion, agent->name, text_count(agent->slots, "slot").text);
    halter_listing_free(listing);
    leave_farm(client);
}

static void offer_allocs(struct completion *completion) {
    halter_client *client = reach_farm(completion);
    halter_alloc_list *list = client ? halter_list_allocs(client, NULL) : NULL;
    const halter_alloc_info *alloc;
    for (size_t i = 0; list && (alloc = halter_alloc_list_at(list, i)); i++)
        offer_number(completion, alloc->id, "");
    halter_alloc_list_free(list);
    leave_farm(client);
}

/* ---- Values */

static void offer_farm(const char *name, void *completion) {
    offer(completion, name, "");
}

static void offer_farms(struct completion *completion) {
    farms_each_name(offer_farm, completion);
}

static void offer_files(UNUSED struct completion *completion) {
    console_print("files\n");
}

static void offer_folders(UNUSED struct completion *completion) {
    console_print("folders\n");
}

/* The first words of the commands' names, each once. */
static void offer_commands(struct completion *completion) {
    char previous[32] = "";
    for (const struct command *command = grammar_commands; command->name; command++) {
        int length = (int)strcspn(command->name, " ");
        char first[sizeof previous];
        snprintf(first, sizeof first, "%.*s", length, command->name);
        if (strcmp(first, previous) != 0)
            offer(completion, first, command->name[length] ? "" : command->summary);
        memcpy(previous, first, sizeof first);
    }
}

static const struct placeholder {
    const char *name;
    void (*offer)(struct completion *completion);
} placeholders[] = {
    {"JOB", offer_jobs},     {"SET", offer_jobs},    {"AGENT", offer_agents},
    {"ALLOC", offer_allocs}, {"FARM", offer_farms},  {"FILE", offer_files},
    {"PATH", offer_files},   {"DIR", offer_folders}, {"COMMAND", offer_commands},
};

/* `form` is as in help: "JOB|FILE", "on|off" or "JOB,...". */
static void offer_form(struct completion *completion, const char *form) {
    char *choices = strdupa(form);

    for (const char *choice; (choice = strsep(&choices, "|,"));) {
        if (*choice >= 'a' && *choice <= 'z')
            offer(completion, choice, "");
        for (size_t i = 0; i < COUNT_OF(placeholders); i++)
            if (strcmp(choice, placeholders[i].name) == 0)
                placeholders[i].offer(completion);
    }
}

/* ---- The grammar */

static void offer_group(const struct completion *completion, const struct option_group *group) {
    for (const struct option *option = group->options; option->name; option++) {
        char *help = must_copy(option->help);
        for (char *end = help; (end = strchr(end, '\n'));)
            *end = ' ';
        offer(completion, option->name, help);
        free(help);
    }
}

static void offer_options(const struct completion *completion) {
    const struct command *command = completion->line.command;
    for (size_t i = 0; command && command->groups[i]; i++)
        offer_group(completion, command->groups[i]);
    offer_group(completion, &common_options);
}

static void offer_value(struct completion *completion, const struct option *option) {
    if (!option || !option->value)
        return;
    if (strstr(option->value, ",...") && strrchr(completion->stem, ','))
        completion->stem = strrchr(completion->stem, ',') + 1;
    offer_form(completion, option->choices ?: option->offers ?: option->value);
}

static void offer_family(const struct completion *completion, const char *first) {
    for (const struct command *command = grammar_commands; command->name; command++)
        if (grammar_second_word(command, first))
            offer(completion, grammar_second_word(command, first), command->summary);
}

static void offer_operand(struct completion *completion) {
    const struct command *command = completion->line.command;
    size_t next = 0;
    while (next < MAX_OPERANDS && completion->line.operands[next])
        next++;
    if (next < MAX_OPERANDS && command->operands[next])
        offer_form(completion, command->operands[next]);
}

static void complete(struct completion *completion, const char *const *before, size_t count) {
    const struct command *command = completion->line.command;
    const char *word = completion->word;
    const char *previous = count > 0 ? before[count - 1] : "";
    const struct option *pending = grammar_find_option(command, previous, NULL);
    enum program_rule rule = command ? command->program : PROGRAM_NEVER;

    if (completion->line.program || (rule != PROGRAM_NEVER && strcmp(previous, "--") == 0)) {
        const char *const *program = completion->line.program ?: before + count;
        if (rule != PROGRAM_WORDS)
            console_print("program\t%td\n", program - before);
    } else if (pending && !option_may_stand_alone(pending)) {
        offer_value(completion, pending);
    } else if (word[0] == '-' && strchr(word, '=')) {
        completion->stem = strchr(word, '=') + 1;
        const char *name = strndupa(word, strcspn(word, "="));
        offer_value(completion, grammar_find_option(command, name, NULL));
    } else if (word[0] == '-') {
        offer_options(completion);
    } else if (rule == PROGRAM_REQUIRED) {
        console_print("program\t%zu\n", count);
    } else if (grammar_is_family(previous) && (!command || !strchr(command->name, ' '))) {
        offer_family(completion, previous);
    } else if (command) {
        offer_operand(completion);
    } else {
        offer_commands(completion);
    }
}

int command_complete(const struct invocation *invocation) {
    const char *const *words = invocation->program ?: (const char *const[]){"", NULL};
    size_t count = 0;
    while (words[count + 1])
        count++;
    const char **before = must_allocate(count + 1, sizeof *before);
    memcpy(before, words, count * sizeof *before);

    /* A line that is half typed has mistakes, and this is no time to speak of them. */
    struct buffer messages = {0};
    console_divert(&messages);
    struct completion completion = {.word = words[count], .stem = words[count]};
    invocation_parse(&completion.line, before);
    complete(&completion, before, count);
    console_divert(NULL);

    invocation_free(&completion.line);
    buffer_free(&messages);
    free(before);
    return 0;
}
