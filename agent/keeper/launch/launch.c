#include "agent/keeper/launch/launch.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/keeper/launch/program.h"
#include "agent/keeper/launch/spawn.h"
#include "agent/keeper/rank.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/hindrance.h"
#include "common/macros.h"
#include "common/memory.h"

#define LOG_VARIABLE "HALTER_LOG="

static const int resources[] = {
    [WIRE__LIMIT__RESOURCE__STACK] = RLIMIT_STACK,
    [WIRE__LIMIT__RESOURCE__CORE] = RLIMIT_CORE,
    [WIRE__LIMIT__RESOURCE__OPEN_FILES] = RLIMIT_NOFILE,
    [WIRE__LIMIT__RESOURCE__FILE_SIZE] = RLIMIT_FSIZE,
};

/* Lists the limits that differ from the keeper's own, and returns how many there are. */
static size_t choose_limits(const Keeper__Start *start, struct spawn_limit *limits) {
    size_t count = 0;
    for (size_t i = 0; i < start->n_limits && count < COUNT_OF(resources); i++) {
        struct spawn_limit limit = {.resource = resources[start->limits[i]->resource]};
        getrlimit(limit.resource, &limit.value);
        rlim_t inherited = limit.value.rlim_cur;
        limit.value.rlim_cur = MIN(start->limits[i]->value, limit.value.rlim_max);
        if (limit.value.rlim_cur != inherited)
            limits[count++] = limit;
    }
    return count;
}

static const cpu_set_t *choose_cores(const Keeper__Start *start, cpu_set_t *cores) {
    CPU_ZERO(cores);
    for (size_t i = 0; i < start->n_cores; i++)
        CPU_SET(start->cores[i], cores);
    return start->n_cores > 0 ? cores : NULL;
}

/* Pointers to the strings, after one spare slot and before a NULL. The caller frees the array. */
static char **split_after_spare(ProtobufCBinaryData argz) {
    char **slots = must_allocate(argz_count((char *)argz.data, argz.len) + 2, sizeof *slots);
    argz_extract((char *)argz.data, argz.len, slots + 1);
    return slots;
}

/* The entry that starts with "NAME=", or else the NULL at the end. */
static char **find_variable(char **environment, const char *prefix) {
    size_t length = strlen(prefix);
    while (*environment && strncmp(*environment, prefix, length) != 0)
        environment++;
    return environment;
}

static bool fail_directory(const char *directory, int cause, struct error *error) {
    if (cause == ENOENT || cause == ENOTDIR)
        return fail(error, ERROR_SYSTEM, "no directory %s (use --cwd or --send)", directory);
    return fail(error, ERROR_SYSTEM, "cannot enter the directory %s: %s (use --cwd)", directory,
                strerror(cause));
}

static bool find_program(struct program *program, const struct spawn *spawn, struct error *error) {
    const char *search = *find_variable(spawn->environment, "PATH=");
    if (program_find(program, spawn->arguments[0] ? spawn->arguments[0] : "",
                     search ? search + strlen("PATH=") : NULL, spawn->directory, error))
        return true;
    /* A program that is missing along with its directory is not the cause. */
    if (access(spawn->directory, X_OK) < 0)
        fail_directory(spawn->directory, errno, error);
    return false;
}

static bool explain(const struct spawn_failure *failure, const struct program *program,
                    const char *directory, struct error *error) {
    switch (failure->step) {
    case SPAWN_CLONE:
        return fail(error, ERROR_SYSTEM, "cannot make a process: %s (check ulimit -u, and memory)",
                    strerror(failure->cause));
    case SPAWN_TRACE:
        if (!hindrance_find(0, error))
            fail(error, ERROR_SYSTEM, "%s (see `halter doctor`)", strerror(failure->cause));
        return fail(error, ERROR_SYSTEM, "cannot halt %s, because ptrace is forbidden there: %s",
                    program->path, error->message);
    case SPAWN_DIRECTORY:
        return fail_directory(directory, failure->cause, error);
    case SPAWN_EXEC:
        break;
    }
    return program_fail(program, failure->cause, error);
}

/* spawn->arguments must have a spare slot before it. */
static bool run_program(struct spawn spawn, const Keeper__Start *start, struct launch *launch,
                        struct error *error) {
    struct program program;
    if (!find_program(&program, &spawn, error))
        return false;
    if (start->rank && (spawn.line = rank_dial(start->rank, program.path, error)) < 0)
        return false;
    spawn.path = program.path;
    struct traits traits;
    enum objection objection =
        objection_to_file(start->on_crash, &program, start->environment, &traits);
    spawn.traced = start->halted || !objection;

    struct spawn_failure failure;
    int64_t started = clock_now();
    pid_t pid = spawn_process(&spawn, &failure);
    if (!pid && failure.step == SPAWN_TRACE && !start->halted) {
        objection = OBJECTION_FORBIDDEN;
        spawn.traced = false;
        pid = spawn_process(&spawn, &failure);
    }
    if (!pid && failure.cause == ENOEXEC && program_is_script(&program)) {
        spawn.arguments[0] = program.path;
        spawn.path = *--spawn.arguments = _PATH_BSHELL;
        pid = spawn_process(&spawn, &failure);
    }
    if (spawn.line)
        close(spawn.line);
    /* valgrind's own would say nothing of the task's program. */
    uint64_t stamp = start->memcheck == WIRE__MEMCHECK__VALGRIND ? 0 : program_stamp(&program);
    *launch = (struct launch){pid, spawn.traced, stamp, objection, traits, started};
    return pid || explain(&failure, &program, spawn.directory, error);
}

static bool open_input(const char *path, int *descriptor, struct error *error) {
    if (path && (*descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot open its input %s", path);
    return true;
}

static void inherit(const Keeper__Heritage *heritage, struct spawn *spawn,
                    struct capture *capture) {
    spawn->held = heritage->held;
    spawn->wanted = heritage->wanted;
    spawn->held_count = heritage->n_held;
    for (size_t i = 0; i < heritage->n_held; i++) {
        int held = (int)heritage->held[i];
        fcntl(held, F_SETFD, FD_CLOEXEC);
        if (heritage->wanted[i] == STDOUT_FILENO)
            capture->outputs[WIRE__CHANNEL__STDOUT].echo.descriptor = held;
        if (heritage->wanted[i] == STDERR_FILENO)
            capture->outputs[WIRE__CHANNEL__STDERR].echo.descriptor = held;
    }
}

bool launch_task(const Keeper__Start *start, struct capture *capture, struct launch *launch,
                 struct error *error) {
    char **arguments = split_after_spare(start->arguments);
    char **environment = split_after_spare(start->environment);
    struct spawn_limit limits[COUNT_OF(resources)];
    cpu_set_t cores;
    struct spawn spawn = {
        .arguments = arguments + 1,
        .environment = environment + 1,
        .directory = start->directory,
        .umask = start->umask,
        .limits = limits,
        .limit_count = choose_limits(start, limits),
        .cores = choose_cores(start, &cores),
        .descriptors = {-1, -1, -1},
        .ptracer = start->halted ? getppid() : 0,
        .may_be_quick = true,
    };

    if (start->heritage)
        inherit(start->heritage, &spawn, capture);

    /* A job that was submitted by a task comes with that task's log. */
    char log_variable[sizeof LOG_VARIABLE + PATH_MAX];
    stpcpy(stpcpy(log_variable, LOG_VARIABLE), capture->logfile.path);
    char **inherited = find_variable(spawn.environment, LOG_VARIABLE);
    *(*inherited ? inherited : --spawn.environment) = log_variable;

    bool launched = open_input(start->stdin_path, &spawn.descriptors[STDIN_FILENO], error) &&
                    capture_open_pipes(capture, &spawn.descriptors[STDOUT_FILENO], error) &&
                    run_program(spawn, start, launch, error);
    for (size_t i = 0; i < COUNT_OF(spawn.descriptors); i++)
        file_close(&spawn.descriptors[i]);
    free(environment);
    free(arguments);
    return launched;
}
