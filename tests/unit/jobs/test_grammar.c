/* What must hold of every command and option, so that a new one is covered by being in the table.
 */
#include "unit.h"

#include "client/cli/grammar/choices.h"
#include "client/cli/grammar/grammar.h"
#include "common/macros.h"
#include "common/memory.h"

#define EACH_COMMAND(each) for (const struct command *each = grammar_commands; each->name; each++)
#define EACH_OPTION(each, command)                                                                 \
    for (const struct option_group *const *group = (command)->groups; *group; group++)             \
        for (const struct option *each = (*group)->options; each->name; each++)

/* What the parser says to these words, which is "" if they are right. It lasts until the next call.
 * Where the shell would end the command, so does this; and a substitution is one word. */
__attribute__((format(printf, 1, 2))) static const char *answer(const char *format, ...) {
    static char line[512];
    static struct buffer messages;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    line[strcspn(line, "|&>()'\n")] = '\0';
    struct buffer words = {0};
    for (char *rest = line, *word; (word = strsep(&rest, " "));)
        if (*word)
            words_add(&words, word);

    messages.size = 0;
    MUST(buffer_format(&messages, "%s", ""));
    console_divert(&messages);
    struct invocation invocation = {0};
    bool parsed = invocation_parse(&invocation, words_of(&words));
    console_divert(NULL);
    invocation_free(&invocation);
    buffer_free(&words);

    assert_int_equal(parsed, messages.size == 0);
    assert_null(strchr((char *)messages.data, '\n'));
    return (char *)messages.data;
}

/* With its last letter doubled. */
static struct phrase mistyped(const char *word, size_t length) {
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*s%c", (int)length, word, word[length - 1]);
    return phrase;
}

static void assert_suggests(const char *message, const char *word, size_t length) {
    const char *question = strstr(message, "; did you mean ");
    if (!question || !memmem(question, strlen(question), word, length))
        fail_msg("\"%s\" does not suggest %.*s", message, (int)length, word);
}

static void every_command_has_examples_and_they_parse(UNUSED void **state) {
    EACH_COMMAND(command) {
        assert_non_null(command->examples);
        /* Nobody types this one. */
        if (command->run != command_gateway)
            assert_contains(command->examples, command->name);
        for (const char *rest = command->examples; (rest = strstr(rest, "halter "));) {
            rest += strlen("halter ");
            assert_string_equal(answer("%s", rest), "");
        }
    }
}

static void a_mistyped_command_or_another_tools_gets_a_suggestion(UNUSED void **state) {
    EACH_COMMAND(command) {
        size_t length = strlen(command->name);
        assert_suggests(answer("%s", mistyped(command->name, length).text), command->name, length);
        for (char *rest = command->synonyms ? strdupa(command->synonyms) : NULL; rest;)
            assert_suggests(answer("%s", strsep(&rest, "|")), command->name, length);
    }
}

static void a_mistyped_option_gets_a_suggestion(UNUSED void **state) {
    EACH_COMMAND(command) {
        assert_contains(answer("%s --frobnicate", command->name), "(see `halter help ");
        EACH_OPTION(option, command) {
            size_t length = strlen(option->name);
            if (length > strlen("-x")) /* whose double is as close to -ex */
                assert_suggests(answer("%s %s", command->name, mistyped(option->name, length).text),
                                option->name, length);
        }
    }
}

static void a_bad_value_is_refused_alike_and_names_its_option(UNUSED void **state) {
    static const char *const complaints[] = {
        [OPTION_FLAG] = " takes no value",
        [OPTION_COUNT] = ": 'zzz' is not a whole number",
        [OPTION_PORT] = ": 'zzz' is not a whole number",
        [OPTION_DURATION] = ": 'zzz' is not a duration",
        [OPTION_SIZE] = ": 'zzz' is not a size",
        [OPTION_VARIANT] = NULL,
    };
    EACH_COMMAND(command) {
        EACH_OPTION(option, command) {
            const char *complaint = option->choices ? ": 'zzz' is not " : complaints[option->kind];
            const char *message = answer("%s %s=zzz --help", command->name, option->name);
            if (complaint) {
                assert_ptr_equal(strstr(message, option->name), message);
                assert_contains(message, complaint);
            } else {
                assert_string_equal(message, "");
            }
            if (!option_may_stand_alone(option))
                assert_contains(answer("%s %s", command->name, option->name), "needs a value");
        }
    }
}

static void every_choice_is_taken_and_suggested(UNUSED void **state) {
    EACH_COMMAND(command) {
        EACH_OPTION(option, command) {
            bool are_several = option->choices && strchr(option->choices, '|');
            for (char *rest = are_several ? strdupa(option->choices) : NULL; rest;) {
                const char *choice = strsep(&rest, "|");
                const char *name = option->name;
                assert_string_equal(answer("%s %s=%s --help", command->name, name, choice), "");
                assert_suggests(
                    answer("%s %s=%s", command->name, name, mistyped(choice, strlen(choice)).text),
                    choice, strlen(choice));
            }
        }
    }
}

static void too_few_or_too_many_arguments_get_the_usage(UNUSED void **state) {
    EACH_COMMAND(command) {
        if (command->least_operands > 0)
            assert_contains(answer("%s", command->name), "an argument is missing; usage: halter ");
        if (command->program != PROGRAM_REQUIRED && !grammar_is_family(command->name))
            assert_contains(answer("%s %s on on", command->name,
                                   command->run == command_keys_rotate ? "agent" : "1"),
                            "; usage: halter ");
    }
}

static void every_set_can_be_narrowed_by_state(UNUSED void **state) {
    EACH_COMMAND(command) {
        bool takes_set = strcmp(command->operands[0] ?: "", "SET") == 0;
        assert_int_equal(grammar_find_option(command, "--state", NULL) != NULL, takes_set);
    }
}

/* These have two meanings, which the interface fixes. */
static bool is_overloaded(const struct option *option) {
    return choices_find("--debug|--listen|-o", option->name) >= 0;
}

static void an_option_reads_the_same_wherever_it_is(UNUSED void **state) {
    EACH_COMMAND(command) {
        EACH_OPTION(option, command) {
            assert_ptr_equal(grammar_find_option(command, option->name, NULL), option);
            EACH_COMMAND(other) {
                const struct option *twin = grammar_find_option(other, option->name, NULL);
                if (!twin || is_overloaded(option))
                    continue;
                assert_int_equal(twin->kind, option->kind);
                assert_string_equal(option_form(twin).text, option_form(option).text);
                assert_string_equal(twin->choices ?: "", option->choices ?: "");
            }
        }
    }
}

static void choices_are_in_the_order_of_the_librarys_enums(UNUSED void **state) {
    for (halter_state each = 0; each < HALTER_STATE_COUNT; each++)
        assert_int_equal(choices_find(CHOICES_STATE, halter_state_name(each)), each);
    assert_int_equal(HALTER_ON_CRASH_OFF + choices_find(CHOICES_ON_CRASH, "core"),
                     HALTER_ON_CRASH_CORE);
    assert_int_equal(HALTER_DEBUGGER_GDB + choices_find(CHOICES_DEBUGGER, "python"),
                     HALTER_DEBUGGER_PYTHON);
}

static void nothing_after_two_dashes_is_an_option(UNUSED void **state) {
    assert_string_equal(answer("report -- -run.trace"), "");
    assert_contains(answer("tasks -- 1 --json"), "unexpected argument --json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_examples_and_they_parse),
        cmocka_unit_test(a_mistyped_command_or_another_tools_gets_a_suggestion),
        cmocka_unit_test(a_mistyped_option_gets_a_suggestion),
        cmocka_unit_test(a_bad_value_is_refused_alike_and_names_its_option),
        cmocka_unit_test(every_choice_is_taken_and_suggested),
        cmocka_unit_test(too_few_or_too_many_arguments_get_the_usage),
        cmocka_unit_test(every_set_can_be_narrowed_by_state),
        cmocka_unit_test(an_option_reads_the_same_wherever_it_is),
        cmocka_unit_test(choices_are_in_the_order_of_the_librarys_enums),
        cmocka_unit_test(nothing_after_two_dashes_is_an_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
