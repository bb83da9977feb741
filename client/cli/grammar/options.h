/* Every option, in the groups that commands share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How an option's value is read, and so the type of its member in struct invocation. */
enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_REPEATED, /* struct buffer of words */
    OPTION_SCRIPT,   /* likewise, with the option's name before each value */
    OPTION_COUNT,    /* struct count, within the option's bounds */
    OPTION_PORT,     /* struct count; the value may be left out */
    OPTION_DURATION, /* int64_t, above 0 */
    OPTION_SIZE,     /* uint64_t, above 0 */
    OPTION_STATES,   /* unsigned, a bit per state */
    OPTION_VARIANT,  /* const char *; a value comes only after "=", and without one it is "" */
};

struct option {
    const char *name;
    const char *value; /* its placeholder in help, or NULL */
    enum option_kind kind;
    size_t member; /* an offset in struct invocation */
    const char *help;
    const char *choices; /* if it takes nothing else: see choices.h */
    const char *offers;  /* for completion, where `value` does not say enough: see complete.c */
    uint32_t least;
    uint32_t most;
};

struct option_group {
    const char *title;
    const struct option *options; /* ends with a zeroed one */
    size_t first_member;          /* where to note the first one given, or 0 */
};

/* Whether it is whole without a value. */
bool option_may_stand_alone(const struct option *option);

/* What follows its name in help: " DIR", " [PORT]", "[=DEBUGGER]" or nothing. */
struct option_form {
    char text[32];
};
struct option_form option_form(const struct option *option);

/* Those that every command takes, before or after its name. */
extern const struct option_group common_options;

extern const struct option_group array_options;
extern const struct option_group list_options;
extern const struct option_group needs_options;
extern const struct option_group job_options;
extern const struct option_group lasting_options;
extern const struct option_group shim_options;
extern const struct option_group submit_options;
extern const struct option_group run_options;
extern const struct option_group alloc_options;
extern const struct option_group listing_options;
extern const struct option_group set_options;
extern const struct option_group output_options;
extern const struct option_group fetch_options;
extern const struct option_group explain_options;
extern const struct option_group stacks_options;
extern const struct option_group report_options;
extern const struct option_group web_options;
extern const struct option_group forget_options;
extern const struct option_group debug_options;
extern const struct option_group up_options;
extern const struct option_group coordinator_options;
extern const struct option_group agent_options;
extern const struct option_group capacity_options;
extern const struct option_group daemon_options;
