/* cmocka, made to live beside common/error.h, and what many tests need besides. Include it before
 * the project's headers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Halter has a fail() of its own. */
#undef fail
#undef fail_msg
#define fail_msg(format, ...)                                                                      \
    (print_error(format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__), abort())

/* The analyzer cannot see that a failed assertion leaves the test. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) assert_true(pointer)
#endif

#define assert_contains(text, part)                                                                \
    (strstr((text), (part)) ? (void)0 : fail_msg("\"%s\" lacks \"%s\"", (text), (part)))

/* `error` is a struct error, whose message must mention `part`. */
#define assert_error(error, expected_code, part)                                                   \
    (assert_contains((error).message, (part)), assert_int_equal((error).code, (expected_code)))

/* ARGZ("echo\0hi"), with its last NUL. */
#define ARGZ(words) ((ProtobufCBinaryData){sizeof(words), (uint8_t *)(words)})

/* The same numbers from the same seed, on every machine: struct dice dice = {.seed = 1}. */
struct dice {
    union {
        uint64_t seed;
        unsigned short state[3];
    };
};

/* From 0 to `sides` - 1. */
static inline uint32_t dice_roll(struct dice *dice, uint64_t sides) {
    return (uint32_t)((uint32_t)jrand48(dice->state) * sides >> 32);
}
