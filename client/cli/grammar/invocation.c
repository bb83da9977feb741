#include "client/cli/grammar/invocation.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/grammar/choices.h"
#include "client/cli/grammar/help.h"
#include "common/memory.h"
#include "common/quantity.h"

struct parser {
    struct invocation *invocation;
    const char *const *next;
    size_t operand_count;
    bool is_past_options; /* since a "--" */
};

static void *member_at(struct invocation *invocation, size_t offset) {
    return (char *)invocation + offset;
}

static bool parse_count(const struct option *option, const char *text, struct count *count,
                        struct error *error) {
    uint64_t value = 0;
    if (text && !quantity_parse_count(text, option->most, &value, error))
        return false;
    if (value < option->least)
        return fail(error, ERROR_INVALID, "it must be at least %u", option->least);
    *count = (struct count){.given = true, .value = (uint32_t)value};
    return true;
}

bool invocation_parse_states(const char *text, unsigned *states, struct error *error) {
    char *names = must_copy(text);
    bool known = true;
    for (char *rest = names; known && rest;) {
        const char *name = strsep(&rest, ",");
        if ((known = choices_check(CHOICES_STATE, name, error)))
            *states |= 1U << (unsigned)choices_find(CHOICES_STATE, name);
    }
    free(names);
    return known;
}

/* Elsewhere a zero means that the option was not given. */
static bool check_positive(bool positive, struct error *error) {
    return positive || fail(error, ERROR_INVALID, "it must be more than 0");
}

static bool store(const struct option *option, const char *text, void *member,
                  struct error *error) {
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)member = true;
        return true;
    case OPTION_TEXT:
    case OPTION_VARIANT:
        *(const char **)member = text ?: "";
        return !text || !option->choices || choices_check(option->choices, text, error);
    case OPTION_REPEATED:
        words_add(member, text);
        return true;
    case OPTION_SCRIPT:
        words_add_option(member, option->name, text);
        return true;
    case OPTION_COUNT:
    case OPTION_PORT:
        return parse_count(option, text, member, error);
    case OPTION_DURATION:
        return quantity_parse_duration(text, member, error) &&
               check_positive(*(int64_t *)member > 0, error);
    case OPTION_SIZE:
        return quantity_parse_size(text, member, error) &&
               check_positive(*(uint64_t *)member > 0, error);
    case OPTION_STATES:
        return invocation_parse_states(text, member, error);
    }
    __builtin_unreachable();
}

static bool is_number(const char *word) {
    return *word && !word[strspn(word, "0123456789")];
}

static bool takes_next_word(const struct option *option, const char *word) {
    if (!word || option->kind == OPTION_FLAG || option->kind == OPTION_VARIANT)
        return false;
    if (option->kind == OPTION_PORT)
        return is_number(word);
    /* In "--name --array 0-9" the value was forgotten. "--name=--array" is how to mean it. */
    return strncmp(word, "--", 2) != 0;
}

static bool apply(struct parser *parser, const struct option *option, const char *text) {
    if (text && option->kind == OPTION_FLAG)
        return console_fail("%s takes no value", option->name);
    if (!text && takes_next_word(option, *parser->next))
        text = *parser->next++;
    if (text ? !*text : !option_may_stand_alone(option))
        return console_fail("%s needs a value: %s %s", option->name, option->name, option->value);
    struct error error;
    return store(option, text, member_at(parser->invocation, option->member), &error) ||
           console_fail("%s: %s", option->name, error.message);
}

static bool parse_option(struct parser *parser) {
    const struct command *command = parser->invocation->command;
    const char *const *typed = parser->next;
    const char *word = *parser->next++;
    if (strcmp(word, "-h") == 0)
        word = "--help";
    const char *equals = strchrnul(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);

    const struct option_group *group;
    const struct option *option = grammar_find_option(command, name, &group);
    if (!option)
        return help_unknown_option(command, name);
    const char **first = member_at(parser->invocation, group->first_member);
    if (group->first_member && !*first)
        *first = option->name;
    bool applied = apply(parser, option, *equals ? equals + 1 : NULL);
    while (group != &common_options && typed < parser->next)
        words_add(&parser->invocation->own_options, *typed++);
    return applied;
}

static bool at_option(const struct parser *parser) {
    const char *word = *parser->next;
    return word && !parser->is_past_options && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

static bool parse_options(struct parser *parser) {
    while (at_option(parser))
        if (!parse_option(parser))
            return false;
    return true;
}

/* Options may stand between the two words of a name, as they may anywhere else. */
static bool parse_name(struct parser *parser) {
    struct invocation *invocation = parser->invocation;
    const char *first = *parser->next++;
    invocation->command = grammar_find_command(first, NULL);
    bool family = grammar_is_family(first);
    if (family && !parse_options(parser))
        return false;
    const struct command *command = grammar_find_command(first, *parser->next);
    bool stray = family && command == invocation->command && *parser->next;
    if (!command && family && !*parser->next && invocation->help) {
        invocation->command = grammar_find_command("help", NULL);
        invocation->operands[0] = first;
        invocation->help = false;
        return true;
    }
    if (!command || stray)
        return help_unknown_command(first, family ? *parser->next : NULL);
    parser->next += command != invocation->command;
    invocation->command = command;
    return true;
}

static bool take_operand(struct parser *parser, const char *word) {
    const struct command *command = parser->invocation->command;
    size_t place = parser->operand_count++;
    const char *form = place < MAX_OPERANDS ? command->operands[place] : NULL;
    struct error error;
    if (!form) {
        fail(&error, ERROR_INVALID, "unexpected argument %.100s", word);
        return help_misused(command, error.message);
    }
    if (islower(*form) && !choices_check(form, word, &error))
        return console_fail("%s", error.message);
    parser->invocation->operands[place] = word;
    return true;
}

static bool parse_operands(struct parser *parser) {
    struct invocation *invocation = parser->invocation;
    const struct command *command = invocation->command;
    while (parse_options(parser)) {
        const char *word = *parser->next;
        if (!word)
            return true;
        bool divider = !parser->is_past_options && strcmp(word, "--") == 0;
        if (command->program == PROGRAM_REQUIRED ||
            (command->program != PROGRAM_NEVER && divider)) {
            parser->next += divider;
            invocation->program = *parser->next ? parser->next : NULL;
            return true;
        }
        parser->next++;
        parser->is_past_options |= divider;
        if (!divider && !take_operand(parser, word))
            return false;
    }
    return false;
}

bool invocation_submits(const struct invocation *invocation) {
    return invocation->program || invocation->job.from;
}

static bool lacks_program(const struct invocation *invocation) {
    const struct job_options *job = &invocation->job;
    if (invocation_submits(invocation))
        return false;
    if (invocation->command->program == PROGRAM_ADDED)
        return !job->each_line; /* its lines can use the job's */
    return invocation->command->program == PROGRAM_REQUIRED &&
           (!job->open || job->each_line || job->array);
}

static bool check_complete(const struct parser *parser) {
    const struct invocation *invocation = parser->invocation;
    const struct command *command = invocation->command;
    if (invocation->dir && invocation->access)
        return console_fail("--dir and --access each name a farm: give only one");
    if (command->program == PROGRAM_OPTIONAL && invocation_submits(invocation))
        return parser->operand_count == 0 ||
               console_fail("give either a SET or a new job, not both");
    if (parser->operand_count < command->least_operands)
        return help_misused(command, "an argument is missing");
    if (lacks_program(invocation))
        return help_misused(command, "there is no command to run");
    if (command->program == PROGRAM_OPTIONAL && invocation->job.first)
        return console_fail("%s is for a new job: give its command after --",
                            invocation->job.first);
    return true;
}

bool invocation_parse(struct invocation *invocation, const char *const *words) {
    struct parser parser = {.invocation = invocation, .next = words};
    if (!parse_options(&parser))
        return false;
    if (!*parser.next)
        return true;
    return parse_name(&parser) && parse_operands(&parser) &&
           (invocation->help || invocation->version || check_complete(&parser));
}

void invocation_free(struct invocation *invocation) {
    free(invocation->farm_folder);
    buffer_free(&invocation->own_options);
    buffer_free(&invocation->job.env);
    buffer_free(&invocation->job.require);
    buffer_free(&invocation->job.after);
    buffer_free(&invocation->farm.tags);
    buffer_free(&invocation->job.send);
    buffer_free(&invocation->job.fetch);
    buffer_free(&invocation->farm.debug_allow);
    buffer_free(&invocation->debug.script);
}
