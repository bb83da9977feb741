#include "agent/examiner/dump.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "agent/examiner/core.h"
#include "agent/examiner/module.h"
#include "agent/keeper/procfs.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/limits.h"

/* The disk is also where every task's output waits, so a core gets no more than half of it. */
static uint64_t find_room(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 ? MIN(disk.f_bavail * disk.f_frsize / 2, LIMIT_CORE) : 0;
}

/* Makes the folders above it too. */
static int create(const char *folder, const char *name, struct error *error) {
    char path[PATH_MAX];
    char parent[PATH_MAX];
    if (!file_join(path, folder, name, error) ||
        !file_make_folder(dirname(memcpy(parent, path, sizeof path)), error))
        return -1;
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
    if (file < 0)
        fail_errno(error, "cannot make %s", path);
    return file;
}

/* A library that has been deleted is left out: its code is in the core. */
static bool copy_module(const struct space *space, const char *path, const char *folder,
                        struct error *error) {
    int original = module_open(space, path);
    if (original < 0)
        return true;
    char *name = must_format("root%.*s", (int)procfs_path_length(path), path);
    int copy = create(folder, name, error);
    ssize_t count = -1;
    while (copy >= 0 && (count = sendfile(copy, original, NULL, GIB)) > 0)
        continue;
    if (copy >= 0 && count < 0)
        fail_errno(error, "cannot copy %s to %s", path, folder);
    file_close(&copy);
    file_close(&original);
    free(name);
    return count == 0;
}

static bool copy_modules(const struct space *space, const char *folder, struct error *error) {
    const struct mapping *mappings = BUFFER_ITEMS(&space->maps.mappings, struct mapping);
    for (size_t i = 0; i < BUFFER_COUNT(&space->maps.mappings, struct mapping); i++) {
        bool is_code = mappings[i].protection & PROT_EXEC && !mappings[i].is_secret;
        if (is_code && !copy_module(space, mappings[i].path, folder, error))
            return false;
    }
    return true;
}

static bool name_program(const struct space *space, const char *folder, struct error *error) {
    char program[PATH_MAX];
    char path[PATH_MAX];
    if (!procfs_program(space->thread, program))
        return fail(error, ERROR_SYSTEM, "the process has been killed");
    return file_join(path, folder, "program", error) &&
           file_replace(path, program, procfs_path_length(program), error);
}

static bool fill(const char *folder, const Examiner__Request *request, const struct space *space,
                 struct error *remark) {
    int core = create(folder, "core", remark);
    bool filled = core >= 0 && copy_modules(space, folder, remark) &&
                  core_write(core, request, space, find_room(folder), remark) &&
                  name_program(space, folder, remark);
    file_close(&core);
    return filled;
}

bool dump_write(const Examiner__Request *request, struct error *remark) {
    const Examiner__Process *process = request->processes[0];
    struct space space;
    space_open(&space, (pid_t)process->threads[0]->id, (int)process->memory, true);
    char *folder = must_format("%s" DUMP_UNFINISHED, request->dump_folder);
    bool written =
        fill(folder, request, &space, remark) &&
        (rename(folder, request->dump_folder) == 0 || fail_errno(remark, "cannot move %s", folder));
    if (!written)
        file_remove_tree(folder);
    free(folder);
    space_close(&space);
    return written;
}
