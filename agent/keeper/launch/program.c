#include "agent/keeper/launch/program.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/keeper/launch/binary.h"
#include "common/file.h"

#define DEFAULT_SEARCH "/usr/local/bin:/usr/bin:/bin"

/* As much as the kernel reads of a script's first line. */
enum {
    OPENING_SIZE = 256
};

/* Fills in the program for `name` in the first `length` bytes of `folder`. Sets errno. */
static bool locate(struct program *program, const char *folder, size_t length, const char *name,
                   const char *directory) {
    if (length + 1 + strlen(name) >= sizeof program->path) {
        errno = ENAMETOOLONG;
        return false;
    }
    char *end = mempcpy(program->path, folder, length);
    stpcpy(stpcpy(end, length ? "/" : ""), name);
    bool relative = program->path[0] != '/';
    snprintf(program->location, sizeof program->location, "%s%s%s", relative ? directory : "",
             relative ? "/" : "", program->path);
    return stat(program->location, &program->status) == 0;
}

/* Those who are used to a shell, or to GNU parallel, quote a whole command line as one word. */
static bool is_command_line(const char *name) {
    return strpbrk(name, " \t") != NULL;
}

static bool refuse_command_line(const char *name, struct error *error) {
    return fail(error, ERROR_NOT_FOUND,
                "no program '%s' (check the path; if that is a whole command line, unquote it or "
                "put sh -c before it)",
                name);
}

static bool find_by_path(struct program *program, const char *path, const char *directory,
                         struct error *error) {
    if (locate(program, "", 0, path, directory))
        return true;
    if (errno != ENOENT && errno != ENOTDIR)
        return fail_errno(error, "cannot run %s", path);
    if (is_command_line(path))
        return refuse_command_line(path, error);
    if (path[0] == '/')
        return fail(error, ERROR_NOT_FOUND, "no program %s (check the path on that machine)", path);
    return fail(error, ERROR_NOT_FOUND, "no program %s in %s (check the path, or use --cwd)", path,
                directory);
}

static bool search_for(struct program *program, const char *name, const char *search,
                       const char *directory, int permission) {
    for (const char *folder = search;; folder++) {
        size_t length = strcspn(folder, ":");
        if (locate(program, folder, length, name, directory) && S_ISREG(program->status.st_mode) &&
            access(program->location, permission) == 0)
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

bool program_find(struct program *program, const char *name, const char *search,
                  const char *directory, struct error *error) {
    if (strchr(name, '/'))
        return find_by_path(program, name, directory, error);
    if (!search)
        search = DEFAULT_SEARCH;
    /* A file that cannot be run is the last resort, for the sake of the better message. */
    if (search_for(program, name, search, directory, X_OK) ||
        search_for(program, name, search, directory, F_OK))
        return true;
    if (search_for(program, name, ".", directory, X_OK))
        return fail(error, ERROR_NOT_FOUND, "no program %s in PATH (for the one in %s, write ./%s)",
                    name, directory, name);
    if (is_command_line(name))
        return refuse_command_line(name, error);
    return fail(error, ERROR_NOT_FOUND, "no program %s in PATH (install it, or give its path)",
                name[0] ? name : "''");
}

/* Returns how many bytes there are before the NUL that it adds. */
static size_t read_opening(const struct program *program, char opening[OPENING_SIZE]) {
    int descriptor = open(program->location, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t count = descriptor < 0 ? 0 : read(descriptor, opening, OPENING_SIZE - 1);
    file_close(&descriptor);
    size_t size = count < 0 ? 0 : (size_t)count;
    opening[size] = '\0';
    return size;
}

uint64_t program_stamp(const struct program *program) {
    const struct stat *status = &program->status;
    uint64_t date = (uint64_t)status->st_mtim.tv_sec << 30 | (uint64_t)status->st_mtim.tv_nsec;
    return date ^ __builtin_bswap64((uint64_t)status->st_size);
}

bool program_is_script(const struct program *program) {
    char opening[OPENING_SIZE];
    size_t size = read_opening(program, opening);
    size_t line = strcspn(opening, "\n");
    return strncmp(opening, ELFMAG, SELFMAG) != 0 && (line == size || opening[line] == '\n');
}

/* The program itself is there, so the fault lies with whatever it names to run it. */
static bool fail_interpreter(const struct program *program, int cause, struct error *error) {
    const char *path = program->path;
    char loader[PATH_MAX];
    if (cause == ENOENT && binary_find_loader(program->location, loader))
        return fail(error, ERROR_SYSTEM,
                    "%s needs the ELF loader %s, which is missing (build it for that machine)",
                    path, loader);

    char opening[OPENING_SIZE];
    read_opening(program, opening);
    if (strncmp(opening, "#!", 2) != 0)
        return fail(error, ERROR_SYSTEM, "cannot run %s: %s", path, strerror(cause));
    char *interpreter = opening + 2 + strspn(opening + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (strchr(interpreter, '\r'))
        return fail(error, ERROR_SYSTEM,
                    "%s has Windows line endings, which spoil its #! line (use dos2unix)", path);
    if (cause == ENOENT && access(interpreter, F_OK) < 0)
        return fail(error, ERROR_SYSTEM,
                    "%s needs the interpreter %s, which is missing (install it, or change the #! "
                    "line)",
                    path, interpreter);
    return fail(error, ERROR_SYSTEM, "cannot run %s with its interpreter %s: %s", path, interpreter,
                strerror(cause));
}

bool program_fail(const struct program *program, int cause, struct error *error) {
    const char *path = program->path;
    if (!S_ISREG(program->status.st_mode))
        return fail(error, ERROR_SYSTEM, "%s is %s, not a program", path,
                    S_ISDIR(program->status.st_mode) ? "a directory" : "a special file");
    if (cause == EACCES && access(program->location, X_OK) < 0)
        return fail(error, ERROR_SYSTEM, "%s is not executable (%s)", path,
                    program->status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)
                        ? "check its permissions, and that it is not on a noexec mount"
                        : "use chmod +x");
    if (cause == ENOEXEC)
        return fail(error, ERROR_SYSTEM,
                    "%s is in no format that the machine can run (build it for that machine)",
                    path);
    if (cause == E2BIG)
        return fail(error, ERROR_SYSTEM,
                    "the arguments and environment of %s are too long (pass them in a file, or "
                    "raise ulimit -s)",
                    path);
    if (cause == ETXTBSY)
        return fail(error, ERROR_SYSTEM, "%s is open for writing (let its build or copy finish)",
                    path);
    return fail_interpreter(program, cause, error);
}
