#include "client/cli/submit/on_crash.h"

#include <string.h>

#include "common/clock.h"
#include "common/macros.h"

static bool parse_mode(const char *text, halter_on_crash *mode) {
    static const char *const names[] = {
        [HALTER_ON_CRASH_OFF] = "off",
        [HALTER_ON_CRASH_TRACE] = "trace",
        [HALTER_ON_CRASH_HOLD] = "hold",
        [HALTER_ON_CRASH_CORE] = "core",
    };
    for (*mode = HALTER_ON_CRASH_OFF; *mode < COUNT_OF(names); (*mode)++)
        if (strcmp(text, names[*mode]) == 0)
            return true;
    return console_fail("--on-crash: '%s' is not one of off, trace, hold and core", text);
}

bool on_crash_apply(halter_job *job, const struct job_options *options) {
    halter_on_crash mode = HALTER_ON_CRASH_DEFAULT;
    if (options->on_crash && !parse_mode(options->on_crash, &mode))
        return false;
    if (options->hold_time && mode != HALTER_ON_CRASH_HOLD)
        return console_fail("--hold-time needs --on-crash hold");
    if (options->on_crash)
        halter_job_set_on_crash(job, mode);
    if (options->hold_time)
        halter_job_set_hold_time(job, (options->hold_time + MILLISECOND - 1) / MILLISECOND);
    return true;
}
