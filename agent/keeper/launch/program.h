/* Finding a task's program as a shell would, and saying why it will not run. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/error.h"

struct program {
    char path[PATH_MAX];         /* as the task execs it, from its own directory */
    char location[2 * PATH_MAX]; /* the same file, from anywhere */
    struct stat status;
};

/* `search` is the task's PATH, or NULL. ERROR_NOT_FOUND means that there is no such program. */
bool program_find(struct program *program, const char *name, const char *search,
                  const char *directory, struct error *error);

/* Changes when the file is rebuilt, and is the same from every machine that shares it. */
uint64_t program_stamp(const struct program *program);

/* Whether a file that the kernel cannot exec is text, which a shell would run as a script. */
bool program_is_script(const struct program *program);

/* Explains the errno of a failed exec. Returns false. */
bool program_fail(const struct program *program, int cause, struct error *error);
