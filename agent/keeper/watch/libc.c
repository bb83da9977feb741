#include "agent/keeper/watch/libc.h"

#include <stdlib.h>
#include <string.h>

#include "agent/keeper/launch/binary.h"
#include "agent/keeper/procfs.h"
#include "common/text.h"

struct mapped_file {
    const char *path;
    uint64_t start;
    uint64_t end;
};

static bool is_libc(const char *path) {
    const char *name = basename(path);
    return starts_with(name, "libc.so") || starts_with(name, "libc-2.");
}

/* Cuts up `maps`, and points into it. */
static void find_files(char *maps, const char *program_path, struct mapped_file *program,
                       struct mapped_file *libc) {
    for (char *line; (line = strsep(&maps, "\n"));) {
        const char *path = strchr(line, '/');
        if (!path || (strcmp(path, program_path) != 0 && !is_libc(path)))
            continue;
        struct mapped_file *file = is_libc(path) ? libc : program;
        uint64_t start = strtoull(line, &line, 16);
        if (!file->path)
            *file = (struct mapped_file){.path = path, .start = start};
        file->end = strtoull(line + 1, NULL, 16);
    }
}

struct libc_symbol libc_find(pid_t thread, const char *name) {
    char program_path[PATH_MAX];
    struct buffer maps = {0};
    struct mapped_file program = {0};
    struct mapped_file libc = {0};
    if (procfs_program(thread, program_path) && procfs_read(thread, "maps", &maps))
        find_files((char *)maps.data, program_path, &program, &libc);

    uint64_t offset;
    struct libc_symbol symbol = {0};
    if (program.path && binary_find_symbol(procfs_path(thread, "exe").text, name, &offset))
        symbol.address = program.start + offset;
    else if (libc.path && binary_find_symbol(libc.path, name, &offset))
        symbol.address = libc.start + offset;
    symbol.start = libc.path ? libc.start : program.start;
    symbol.end = libc.path ? libc.end : program.end;
    buffer_free(&maps);
    return symbol;
}
