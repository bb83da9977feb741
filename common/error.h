/* The one way to report a failure: a function returns false or NULL, and fills the caller's
 * struct error with a code for programs and a sentence for people. The pointer may be NULL. */
#pragma once

#include <stdbool.h>

/* These numbers cross the network and are libhalter's public codes: never reuse one. */
enum error_code {
    ERROR_NONE = 0,
    ERROR_TIMEOUT = -1,
    ERROR_INVALID = -2,
    ERROR_NOT_FOUND = -3,
    ERROR_UNREACHABLE = -4,
    ERROR_DENIED = -5,
    ERROR_VERSION = -6,
    ERROR_LIMIT = -7,
    ERROR_BUSY = -8,
    ERROR_STORAGE = -9,
    ERROR_MEMORY = -10,
    ERROR_SYSTEM = -11,
    ERROR_PROTOCOL = -12,
};

struct error {
    enum error_code code;
    char message[512];
};

/* Each of these returns false, so that a function can end with `return fail(...)`. Arguments may
 * point into error->message, which is how a caller adds context. */
bool fail(struct error *error, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* ERROR_SYSTEM, with ": " and the text of errno after the message. errno is kept. */
bool fail_errno(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool fail_memory(struct error *error);

/* Passes on a failure that was kept. */
bool fail_as(struct error *error, const struct error *cause);
