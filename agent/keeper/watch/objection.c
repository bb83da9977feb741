#include "agent/keeper/watch/objection.h"

#include <envz.h>
#include <string.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/registers.h"
#include "common/macros.h"

bool objection_is_wrapper(const char *path) {
    static const char *const names[] = {
        "sh",    "dash",  "bash",    "zsh",    "ksh",   "mksh",    "csh",     "bsd-csh",
        "tcsh",  "fish",  "busybox", "env",    "time",  "timeout", "nice",    "ionice",
        "nohup", "flock", "setsid",  "stdbuf", "xargs", "make",    "taskset", "numactl",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(basename(path), names[i]) == 0)
            return true;
    return false;
}

static enum objection judge(Wire__OnCrash mode, struct traits traits) {
    bool follows = objection_follows_forks(mode);
    switch (registers_are_known ? traits.kind : BINARY_FOREIGN) {
    case BINARY_PLAIN:
        return follows || traits.has_symbols ? OBJECTION_NONE : OBJECTION_STRIPPED;
    case BINARY_SCRIPT:
        return follows ? OBJECTION_NONE : OBJECTION_WRAPPER;
    case BINARY_LEAK_CHECKED:
        return follows ? OBJECTION_NONE : OBJECTION_LEAK_CHECKER;
    case BINARY_PRIVILEGED:
        return OBJECTION_PRIVILEGED;
    case BINARY_TRACER:
        return OBJECTION_TRACER;
    case BINARY_FOREIGN:
        break;
    }
    return OBJECTION_FOREIGN;
}

static void note_preloads(struct traits *traits, const uint8_t *environment, size_t size) {
    const char *libraries = envz_get((const char *)environment, size, "LD_PRELOAD");
    if (traits->kind == BINARY_PLAIN && libraries && binary_names_leak_checker(libraries))
        traits->kind = BINARY_LEAK_CHECKED;
}

enum objection objection_to_file(Wire__OnCrash mode, const struct program *program,
                                 ProtobufCBinaryData environment, struct traits *traits) {
    *traits = (struct traits){0};
    if (mode == WIRE__ON_CRASH__OFF)
        return OBJECTION_OFF;
    *traits = binary_classify(program->location, &program->status);
    if (judge(mode, *traits) == OBJECTION_NONE)
        note_preloads(traits, environment.data, environment.len);
    enum objection objection = judge(mode, *traits);
    if (objection == OBJECTION_STRIPPED && objection_is_wrapper(program->path))
        return OBJECTION_WRAPPER;
    return objection;
}

enum objection objection_to_process(Wire__OnCrash mode, pid_t pid, struct traits *traits) {
    struct procfs_path link = procfs_path(pid, "exe");
    struct stat status;
    *traits = stat(link.text, &status) == 0 ? binary_classify(link.text, &status)
                                            : (struct traits){.kind = BINARY_FOREIGN};
    if (mode == WIRE__ON_CRASH__OFF)
        return OBJECTION_OFF;
    struct buffer environment = {0};
    if (judge(mode, *traits) == OBJECTION_NONE && procfs_read(pid, "environ", &environment))
        note_preloads(traits, environment.data, environment.size);
    buffer_free(&environment);
    enum objection objection = judge(mode, *traits);
    char path[PATH_MAX];
    if (objection == OBJECTION_STRIPPED && procfs_program(pid, path) && objection_is_wrapper(path))
        return OBJECTION_WRAPPER;
    return objection;
}

const char *objection_explain(enum objection objection) {
    static const char *const clauses[] = {
        [OBJECTION_OFF] = "the job has --on-crash off",
        [OBJECTION_WRAPPER] =
            "it ran under a script, and was stripped or too quick to be picked up",
        [OBJECTION_STRIPPED] = "the program is stripped",
        [OBJECTION_FOREIGN] = "the program cannot be read, or is not an x86-64 one",
        [OBJECTION_PRIVILEGED] = "the program is setuid, and would lose that if it were watched",
        [OBJECTION_TRACER] = "the task uses ptrace itself",
        [OBJECTION_LEAK_CHECKER] = "the program has a sanitizer, whose leak check needs ptrace",
        [OBJECTION_FORBIDDEN] = "ptrace is forbidden on its agent (see `halter doctor`)",
        [OBJECTION_OVERRUN] = "watching it had begun to disturb its system calls, and was stopped",
    };
    return clauses[objection];
}
