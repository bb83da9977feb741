#include "unit.h"

#include <limits.h>

#include "proto/model/codec.h"
#include "proto/model/limits.h"
#include "proto/model/spec.h"

static Wire__Spec plain_spec(void) {
    Wire__Spec spec = WIRE__SPEC__INIT;
    spec.directory = "/";
    spec.has_arguments = true;
    spec.arguments = ARGZ("echo\0hi");
    return spec;
}

/* `size` bytes of words that each take `word_size` with their NUL. The next call reuses them. */
static ProtobufCBinaryData long_argz(size_t size, size_t word_size) {
    static uint8_t bytes[LIMIT_COMMAND + 1];
    memset(bytes, 'x', size);
    for (size_t end = word_size; end < size; end += word_size)
        bytes[end - 1] = '\0';
    bytes[size - 1] = '\0';
    return (ProtobufCBinaryData){size, bytes};
}

static char *long_text(size_t length) {
    return (char *)long_argz(length + 1, length + 1).data;
}

static void assert_refused(const Wire__Spec *spec, enum error_code code, const char *part) {
    struct error error;
    assert_false(spec_check(spec, &error));
    assert_error(error, code, part);
}

static void words_may_reach_their_limits_and_no_further(UNUSED void **state) {
    Wire__Spec spec;
    ProtobufCBinaryData *fields[] = {&spec.arguments, &spec.environment, &spec.overrides};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        spec = plain_spec();
        *fields[i] = long_argz(LIMIT_COMMAND, LIMIT_ARGUMENT);
        assert_true(spec_check(&spec, NULL));
        *fields[i] = long_argz(LIMIT_COMMAND + 1, LIMIT_ARGUMENT);
        assert_refused(&spec, ERROR_LIMIT, "4 MiB");
        *fields[i] = long_argz(LIMIT_ARGUMENT + 1, LIMIT_ARGUMENT + 1);
        assert_refused(&spec, ERROR_LIMIT, "128 KiB");
        *fields[i] = (ProtobufCBinaryData){4, (uint8_t *)"no NUL"};
        assert_refused(&spec, ERROR_PROTOCOL, "malformed");
    }
}

static void a_task_needs_a_program_but_its_arguments_may_be_empty(UNUSED void **state) {
    Wire__Spec spec = plain_spec();
    spec.arguments = ARGZ("echo\0\0");
    assert_true(spec_check(&spec, NULL));
    spec.arguments = ARGZ("\0argument");
    assert_refused(&spec, ERROR_INVALID, "program");
    spec.arguments = (ProtobufCBinaryData){0};
    assert_refused(&spec, ERROR_INVALID, "program");
}

static void a_job_needs_an_absolute_directory_that_fits(UNUSED void **state) {
    Wire__Spec spec = plain_spec();
    spec.directory = NULL;
    assert_refused(&spec, ERROR_INVALID, "absolute");
    spec.directory = "data";
    assert_refused(&spec, ERROR_INVALID, "absolute");
    spec.directory = long_text(PATH_MAX);
    spec.directory[0] = '/';
    assert_refused(&spec, ERROR_LIMIT, "directory");
}

static void names_and_time_limits_are_bounded(UNUSED void **state) {
    Wire__Spec spec = plain_spec();
    spec.name = long_text(LIMIT_NAME + 1);
    assert_refused(&spec, ERROR_LIMIT, "name");
    spec.name = long_text(LIMIT_NAME);
    assert_true(spec_check(&spec, NULL));
    spec.timeout = -1;
    assert_refused(&spec, ERROR_INVALID, "time limit");
    spec.timeout = INT64_MAX;
    assert_refused(&spec, ERROR_INVALID, "time limit");
}

static void an_agent_s_name_is_safe_in_a_path_and_a_command(UNUSED void **state) {
    static char *const wrong[] = {"", ".", "..", "-rf", "a/b", "a b", "a\n", "$HOME", "n\xc3\xa9"};
    Wire__Spec spec = plain_spec();
    spec.agent = "4gpu-node_1.lab@site+2";
    assert_true(spec_check(&spec, NULL));
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        spec.agent = wrong[i];
        assert_refused(&spec, ERROR_INVALID, "cannot name an agent");
    }
    spec.agent = long_text(LIMIT_NAME + 1);
    assert_refused(&spec, ERROR_LIMIT, "name");
}

/* These bytes are in users' farm folders, so they must mean the same to every release. */
static void stored_specs_and_records_keep_their_meaning(UNUSED void **state) {
    static uint8_t stored[] = "\x0a\x01n\x12\x02w\0\x18\x01\x22\x04K=V\0\x2a\x04L=W\0\x32\x02/t"
                              "\x38\x12\x42\x04\x08\x02\x10\x40\x48\x05\x52\x02n1\x58\x01\x60\x07"
                              "\x68\x09\x70\x02\x78\x03\x80\x01\x01";
    Wire__Spec *spec = spec_unpack((ProtobufCBinaryData){sizeof stored - 1, stored}, NULL);
    assert_non_null(spec);
    assert_string_equal(spec->name, "n");
    assert_string_equal(spec->arguments.data, "w");
    assert_string_equal(spec->environment.data, "K=V");
    assert_string_equal(spec->overrides.data, "L=W");
    assert_string_equal(spec->directory, "/t");
    assert_string_equal(spec->agent, "n1");
    assert_int_equal(spec->limits[0]->resource, WIRE__LIMIT__RESOURCE__OPEN_FILES);
    assert_int_equal(spec->limits[0]->value, 64);
    assert_int_equal(spec->umask, 022);
    assert_int_equal(spec->stdin_size, 5);
    assert_int_equal(spec->timeout, 7);
    assert_int_equal(spec->max_output, 9);
    assert_int_equal(spec->retries, 2);
    assert_int_equal(spec->max_running, 3);
    assert_true(spec->array && spec->debug && spec->no_requeue);
    codec_free(spec);

    Wire__Record *record = spec_unpack_record(ARGZ("\x0a\x02w"), NULL);
    assert_non_null(record);
    assert_string_equal(record->arguments.data, "w");
    codec_free(record);
}

static void unpacking_checks_too(UNUSED void **state) {
    struct error error;
    assert_null(spec_unpack(ARGZ("\xff"), &error));
    assert_error(error, ERROR_PROTOCOL, "malformed");
    assert_null(spec_unpack((ProtobufCBinaryData){0}, &error));
    assert_error(error, ERROR_INVALID, "directory");
    assert_null(spec_unpack_record(ARGZ("\x0a\x01"), &error));
    assert_error(error, ERROR_INVALID, "program");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_may_reach_their_limits_and_no_further),
        cmocka_unit_test(a_task_needs_a_program_but_its_arguments_may_be_empty),
        cmocka_unit_test(a_job_needs_an_absolute_directory_that_fits),
        cmocka_unit_test(names_and_time_limits_are_bounded),
        cmocka_unit_test(an_agent_s_name_is_safe_in_a_path_and_a_command),
        cmocka_unit_test(stored_specs_and_records_keep_their_meaning),
        cmocka_unit_test(unpacking_checks_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
