/* Starting one of Halter's own programs. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/error.h"

enum {
    PROCESS_MAX_DESCRIPTORS = 8,
};

/* Runs arguments[0], a path, in its own session and with default signal handling. Its descriptor
 * i is the caller's descriptors[i], or /dev/null where that is -1. Returns its pid, or -1. */
pid_t process_spawn(const char *const *arguments, const int *descriptors, size_t descriptor_count,
                    struct error *error);

/* "NAME died (Killed)", or "NAME exited with status 1: " and the start of what it wrote to
 * `complaints`, a non-blocking pipe that was its stderr. */
void process_describe_end(const char *name, int wait_status, int complaints, struct error *how);

/* The path of the program `name` in the folder that holds this one. */
bool process_sibling(char path[PATH_MAX], const char *name, struct error *error);
