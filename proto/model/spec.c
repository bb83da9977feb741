#include "proto/model/spec.h"

#include <argz.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/quantity.h"
#include "common/text.h"
#include "proto/model/cargo.h"
#include "proto/model/codec.h"
#include "proto/model/limits.h"
#include "proto/model/needs.h"

static bool check_argz(ProtobufCBinaryData argz, const char *noun, struct error *error) {
    if (argz.len > LIMIT_COMMAND)
        return fail(error, ERROR_LIMIT, "a task's %ss take %s, and the limit is %s", noun,
                    quantity_size(argz.len).text, quantity_size(LIMIT_COMMAND).text);
    if (argz.len > 0 && argz.data[argz.len - 1] != '\0')
        return fail(error, ERROR_PROTOCOL, "a task's %ss are malformed", noun);
    for (const char *word = NULL; (word = argz_next((const char *)argz.data, argz.len, word));)
        if (strlen(word) >= LIMIT_ARGUMENT)
            return fail(error, ERROR_LIMIT,
                        "the %s '%.20s...' is over the limit of %s (put the data in a file, or "
                        "on stdin)",
                        noun, word, quantity_size(LIMIT_ARGUMENT).text);
    return true;
}

bool spec_check_arguments(ProtobufCBinaryData arguments, struct error *error) {
    if (arguments.len == 0 || arguments.data[0] == '\0')
        return fail(error, ERROR_INVALID, "a task needs a program to run");
    return check_argz(arguments, "argument", error);
}

bool spec_check_agent_name(const char *name, struct error *error) {
    size_t length = strlen(name);
    if (length > LIMIT_NAME)
        return fail(error, ERROR_LIMIT, "an agent's name can have at most %d bytes", LIMIT_NAME);
    if (strspn(name, ALPHANUMERIC) == 0 || strspn(name, ALPHANUMERIC ".-_@+") < length)
        return fail(error, ERROR_INVALID,
                    "'%s' cannot name an agent: start with a letter or digit, and go on with "
                    "those and .-_@+",
                    name);
    return true;
}

static bool check_directory(const char *directory, struct error *error) {
    if (!directory || directory[0] != '/')
        return fail(error, ERROR_INVALID, "a job needs an absolute directory to run in");
    return strlen(directory) < PATH_MAX ||
           fail(error, ERROR_LIMIT, "a job's directory can have at most %d bytes", PATH_MAX - 1);
}

bool spec_check(const Wire__Spec *spec, struct error *error) {
    if (spec->name && strlen(spec->name) > LIMIT_NAME)
        return fail(error, ERROR_LIMIT, "a job's name can have at most %d bytes", LIMIT_NAME);
    if (spec->timeout < 0 || spec->timeout > INT64_MAX / 2)
        return fail(error, ERROR_INVALID, "a job's time limit is out of range");
    if (spec->ranks > LIMIT_RANKS)
        return fail(error, ERROR_INVALID, "an MPI job cannot have so many ranks");
    return check_directory(spec->directory, error) && needs_check(spec->needs, error) &&
           cargo_check(spec->cargo, error) &&
           (!spec->agent || spec_check_agent_name(spec->agent, error)) &&
           (!spec->has_arguments || spec_check_arguments(spec->arguments, error)) &&
           check_argz(spec->environment, "environment variable", error) &&
           check_argz(spec->overrides, "environment variable", error);
}

static bool check_call(const Wire__Call *call, struct error *error) {
    if (!call->function || !call->function[0])
        return fail(error, ERROR_INVALID, "a call needs the name of a function");
    if (strlen(call->function) > LIMIT_NAME)
        return fail(error, ERROR_LIMIT, "a function's name can have at most %d bytes", LIMIT_NAME);
    return call->input.len <= LIMIT_CALL_INPUT ||
           fail(error, ERROR_LIMIT,
                "a call's input can have at most %s, and this one has %s (make it shared data, or "
                "send it as a file)",
                quantity_size(LIMIT_CALL_INPUT).text, quantity_size(call->input.len).text);
}

bool spec_check_record(const Wire__Record *record, struct error *error) {
    if (record->name && strlen(record->name) > LIMIT_NAME)
        return fail(error, ERROR_LIMIT, "a task's name can have at most %d bytes", LIMIT_NAME);
    if (record->input && strlen(record->input) + sizeof "HALTER_INPUT=" > LIMIT_ARGUMENT)
        return fail(error, ERROR_LIMIT, "a task's input is over the limit of %s",
                    quantity_size(LIMIT_ARGUMENT).text);
    return (!record->has_arguments || spec_check_arguments(record->arguments, error)) &&
           (!record->call || check_call(record->call, error)) &&
           (!record->directory || check_directory(record->directory, error)) &&
           check_argz(record->overrides, "environment variable", error) &&
           needs_check(record->needs, error) && cargo_check(record->cargo, error);
}

bool spec_check_runnable(const Wire__Spec *spec, const Wire__Record *record, struct error *error) {
    if (record->call && !(spec->hosting && spec->hosting->program && spec->hosting->cargo))
        return fail(error, ERROR_INVALID, "a call needs a program to serve it");
    return spec->has_arguments || record->has_arguments || record->call ||
           fail(error, ERROR_INVALID,
                record->input ? "a task has an input, but the job has no command to give it to"
                              : "a task needs a program to run");
}

Wire__Spec *spec_unpack(ProtobufCBinaryData bytes, struct error *error) {
    Wire__Spec *spec = codec_unpack(&wire__spec__descriptor, bytes.data, bytes.len);
    if (spec ? spec_check(spec, error) : fail(error, ERROR_PROTOCOL, "a job is malformed"))
        return spec;
    codec_free(spec);
    return NULL;
}

Wire__Record *spec_unpack_record(ProtobufCBinaryData bytes, struct error *error) {
    if (bytes.len > LIMIT_RECORD) {
        fail(error, ERROR_LIMIT, "what is particular to a task takes %s, and the limit is %s",
             quantity_size(bytes.len).text, quantity_size(LIMIT_RECORD).text);
        return NULL;
    }
    Wire__Record *record = codec_unpack(&wire__record__descriptor, bytes.data, bytes.len);
    if (record ? spec_check_record(record, error)
               : fail(error, ERROR_PROTOCOL, "a task is malformed"))
        return record;
    codec_free(record);
    return NULL;
}

const char *spec_input(const Wire__Spec *spec, const Wire__Record *record, uint32_t task,
                       struct spec_id *room) {
    if (record && record->input)
        return record->input;
    snprintf(room->text, sizeof room->text, "%" PRIu32, task);
    return spec->array ? room->text : NULL;
}

bool spec_expand(ProtobufCBinaryData text, const char *input, struct buffer *expanded,
                 struct error *error) {
    size_t start = expanded->size;
    for (const uint8_t *mark;
         input && text.len > 0 && (mark = memmem(text.data, text.len, "{}", 2));) {
        size_t before = (size_t)(mark - text.data);
        if (!buffer_append(expanded, text.data, before) ||
            !buffer_append(expanded, input, strlen(input)))
            return fail_memory(error);
        text.data += before + 2;
        text.len -= before + 2;
        if (expanded->size - start + text.len > LIMIT_COMMAND)
            return fail(error, ERROR_LIMIT,
                        "with its input for each {}, a task's command is over the limit of %s",
                        quantity_size(LIMIT_COMMAND).text);
    }
    return buffer_append(expanded, text.data, text.len) || fail_memory(error);
}
