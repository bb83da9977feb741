#include "unit.h"

#include "common/macros.h"
#include "proto/model/limits.h"
#include "proto/model/needs.h"
#include "proto/model/spec.h"

static void a_task_s_needs_replace_its_job_s_and_add_to_its_tags(UNUSED void **state) {
    Wire__Needs job = {.has_cpus = true,
                       .cpus = 4,
                       .has_gpus = true,
                       .gpus = 2,
                       .has_exclusive = true,
                       .exclusive = true,
                       .tags = ARGZ("a=1")};
    Wire__Needs task = {.has_gpus = true, .has_memory = true, .memory = GIB, .tags = ARGZ("b=2")};
    struct needs needs = needs_of(&job, &task);
    struct buffer text = {0};
    assert_true(needs_describe(&needs, &text));
    assert_string_equal(text.data,
                        "4 cpus, 1 GiB of memory, the tag a=1, the tag b=2 and an agent to itself");
    buffer_free(&text);
    assert_null(needs_missing_tag(&needs, ARGZ("b=2\0b=3\0a=1")));
    assert_string_equal(needs_missing_tag(&needs, ARGZ("a=1\0b=22")), "b=2");
    assert_int_equal(needs_of(NULL, NULL).cpus, 1);
}

static void a_tag_has_a_key_and_a_value(UNUSED void **state) {
    static const char *const flawed[] = {"", "ssd", "=1", "a=", "a=b c", "a=\x1b"};
    for (size_t i = 0; i < COUNT_OF(flawed); i++)
        assert_false(needs_check_tag(flawed[i], NULL));
    assert_true(needs_check_tag("größe=a=b", NULL));
    assert_false(needs_check_tags((ProtobufCBinaryData){3, (uint8_t *)"a=b"}, NULL));
}

static void an_input_cannot_blow_a_command_up(UNUSED void **state) {
    static char input[100 * KIB];
    static char command[2 * KIB];
    memset(input, 'x', sizeof input - 1);
    for (size_t i = 0; i < sizeof command; i++)
        command[i] = "{}"[i % 2];
    struct buffer expanded = {0};
    struct error error;
    assert_false(spec_expand(ARGZ(command), input, &expanded, &error));
    assert_error(error, ERROR_LIMIT, "4 MiB");
    assert_true(expanded.size <= LIMIT_COMMAND + sizeof input);

    expanded.size = 0;
    assert_true(spec_expand(ARGZ("a{}\0{{}}"), "{}!", &expanded, NULL));
    assert_memory_equal(expanded.data, "a{}!\0{{}!}", sizeof "a{}!\0{{}!}");
    buffer_free(&expanded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_s_needs_replace_its_job_s_and_add_to_its_tags),
        cmocka_unit_test(a_tag_has_a_key_and_a_value),
        cmocka_unit_test(an_input_cannot_blow_a_command_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
