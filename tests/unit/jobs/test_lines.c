#include "unit.h"

#include "client/cli/submit/lines.h"
#include "common/macros.h"

struct text {
    const char *bytes;
    size_t size;
};

#define TEXT(literal) ((struct text){literal, sizeof(literal) - 1})

static bool collect(void *items, const char *line, UNUSED struct error *error) {
    return buffer_format(items, "<%s>", line);
}

/* Returns the line at fault, or 0. */
static uint64_t read_list(struct text list, size_t chunk, bool nul_separated, struct buffer *items,
                          struct error *error) {
    struct lines lines = {collect, items, .longest = 20, .nul_separated = nul_separated};
    bool read = buffer_format(items, "%s", "");
    for (size_t done = 0; read && done < list.size; done += chunk)
        read = lines_take(&lines, list.bytes + done, MIN(chunk, list.size - done), error);
    read = read && lines_take(&lines, NULL, 0, error);
    lines_free(&lines);
    return read ? 0 : lines.ended + 1;
}

static void expect_items(struct text list, bool nul_separated, const char *expected) {
    for (size_t chunk = 1; chunk <= list.size + 1; chunk++) {
        struct buffer items = {0};
        assert_int_equal(read_list(list, chunk, nul_separated, &items, NULL), 0);
        assert_string_equal(items.data, expected);
        buffer_free(&items);
    }
}

static void expect_refusal(struct text list, uint64_t line, const char *words) {
    for (size_t chunk = 1; chunk <= list.size; chunk++) {
        struct buffer items = {0};
        struct error error;
        assert_int_equal(read_list(list, chunk, false, &items, &error), line);
        assert_contains(error.message, words);
        buffer_free(&items);
    }
}

static void a_list_reads_the_same_however_it_was_saved_and_arrives(UNUSED void **state) {
    const struct text lists[] = {
        TEXT("a b\n\U0001F600\n"),
        TEXT("a b\n\U0001F600"),
        TEXT("a b\r\n\U0001F600\r\n"),
        TEXT("a b\r\U0001F600\r"),
        TEXT("a b\r\r\n\U0001F600\r\r\n"),
        TEXT("\n \t\r\na b\n\n\n\U0001F600\n  "),
        TEXT("\uFEFFa b\r\n\uFEFF\U0001F600\r\n"),
        TEXT("\uFEFF\r\na b\n\U0001F600"),
        TEXT("\xff\xfe\x61\0 \0b\0\r\0\n\0\x3d\xd8\x00\xde"),
        TEXT("\xfe\xff\0a\0 \0b\0\r\0\n\xd8\x3d\xde\x00\0\n"),
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        expect_items(lists[i], false, "<a b><\U0001F600>");
}

static void what_is_in_a_line_stays_there(UNUSED void **state) {
    expect_items(TEXT(" 'a' \n\"b\\\"\n#c\t\ncaf\xe9\n\xff\nx"), false,
                 "< 'a' ><\"b\\\"><#c\t><caf\xe9><\xff><x>");
    expect_items(TEXT("x"), false, "<x>");
    expect_items(TEXT(""), false, "");
    expect_items(TEXT("\xff\xfe"), false, "");
}

static void between_nuls_every_byte_counts(UNUSED void **state) {
    expect_items(TEXT("\xff\xfe\r\n\0\0 \0\uFEFFx"), true, "<\xff\xfe\r\n>< ><\uFEFFx>");
}

static void a_refusal_names_the_line_that_an_editor_would(UNUSED void **state) {
    expect_refusal(TEXT("a\r\n\r\nb\0c"), 3, "-0");
    expect_refusal(TEXT("a\n123456789012345678901\n"), 2, "limit of 20 bytes");
    expect_refusal(TEXT("\xff\xfe\x61\0\n\0b"), 2, "UTF-16");
    expect_refusal(TEXT("\xff\xfe\x61\0\n\0\x00\xde\n\0"), 2, "UTF-16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_reads_the_same_however_it_was_saved_and_arrives),
        cmocka_unit_test(what_is_in_a_line_stays_there),
        cmocka_unit_test(between_nuls_every_byte_counts),
        cmocka_unit_test(a_refusal_names_the_line_that_an_editor_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
