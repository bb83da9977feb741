#include "unit.h"

#include "common/macros.h"
#include "proto/model/quote.h"
#include "scratch.h"

static void a_shell_reads_quoted_words_back_unchanged(UNUSED void **state) {
    static const char alphabet[] = "ab1 '\"\\$`*?[]{}()<>|&;~#!=%,\n\t\xe9";
    struct dice dice = {.seed = 1};
    struct buffer words = {0};
    struct buffer command = {0};
    assert_true(buffer_format(&command, "printf '%%s\\0' >printed"));
    for (int turn = 0; turn < 2000; turn++) {
        char word[8] = "";
        for (size_t length = dice_roll(&dice, sizeof word); length-- > 0;)
            word[length] = alphabet[dice_roll(&dice, sizeof alphabet - 1)];
        assert_true(buffer_append(&words, word, strlen(word) + 1));
        assert_true(buffer_format(&command, " ") && quote_word(word, &command));
    }
    assert_int_equal(system((char *)command.data), 0); // NOLINT(cert-env33-c): the shell judges
    struct buffer printed = {0};
    assert_true(file_read("printed", MIB, &printed, NULL));
    assert_int_equal(printed.size, words.size);
    assert_memory_equal(printed.data, words.data, words.size);
    buffer_free(&words);
    buffer_free(&command);
    buffer_free(&printed);
}

static void a_command_is_described_as_one_would_type_it(UNUSED void **state) {
    struct buffer text = {0};
    assert_true(quote_command(ARGZ("./sim\0--seed=4\0{}\0\0it's"), &text));
    assert_string_equal(text.data, "./sim --seed=4 {} '' 'it'\\''s'");
    buffer_free(&text);
}

static void a_long_description_is_cut_between_characters(UNUSED void **state) {
    static const char euro[] = "\xe2\x82\xac";
    for (int padding = 0; padding < 3; padding++) {
        struct buffer word = {0};
        struct buffer text = {0};
        assert_true(buffer_format(&word, "%*s", padding, ""));
        while (word.size < 10 * KIB)
            assert_true(buffer_format(&word, "%s", euro));
        assert_true(quote_command((ProtobufCBinaryData){word.size + 1, word.data}, &text));
        assert_in_range(text.size, 100, 2 * KIB);
        assert_string_equal(text.data + text.size - 6, "\xe2\x82\xac...");
        buffer_free(&word);
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_shell_reads_quoted_words_back_unchanged),
        cmocka_unit_test(a_command_is_described_as_one_would_type_it),
        cmocka_unit_test(a_long_description_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
