#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void fill(struct error *error, enum error_code code,
                                                       const char *format, va_list arguments) {
    if (!error)
        return;
    struct error fresh = {.code = code};
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    *error = fresh;
}

bool fail(struct error *error, enum error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...) {
    int cause = errno;
    struct error action;
    va_list arguments;
    va_start(arguments, format);
    fill(&action, ERROR_SYSTEM, format, arguments);
    va_end(arguments);
    fail(error, ERROR_SYSTEM, "%s: %s", action.message, strerror(cause));
    errno = cause;
    return false;
}

bool fail_memory(struct error *error) {
    return fail(error, ERROR_MEMORY, "out of memory");
}

bool fail_as(struct error *error, const struct error *cause) {
    return fail(error, cause->code, "%s", cause->message);
}
