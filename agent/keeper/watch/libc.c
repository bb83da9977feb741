#include "agent/keeper/watch/libc.h"

#include <string.h>

#include "agent/keeper/launch/binary.h"
#include "agent/keeper/maps.h"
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

static void find_files(const struct maps *maps, const char *program_path,
                       struct mapped_file *program, struct mapped_file *libc) {
    BUFFER_EACH (mapping, &maps->mappings, struct mapping) {
        if (strcmp(mapping->path, program_path) != 0 && !is_libc(mapping->path))
            continue;
        struct mapped_file *file = is_libc(mapping->path) ? libc : program;
        if (!file->path)
            *file = (struct mapped_file){.path = mapping->path, .start = mapping->start};
        file->end = mapping->end;
    }
}

struct libc_symbol libc_find(pid_t thread, const char *name) {
    char program_path[PATH_MAX];
    struct maps maps = {0};
    struct mapped_file program = {0};
    struct mapped_file libc = {0};
    maps_read(&maps, thread, false);
    if (procfs_program(thread, program_path))
        find_files(&maps, program_path, &program, &libc);

    uint64_t offset;
    struct libc_symbol symbol = {0};
    if (program.path && binary_find_symbol(procfs_path(thread, "exe").text, name, &offset))
        symbol.address = program.start + offset;
    else if (libc.path && binary_find_symbol(libc.path, name, &offset))
        symbol.address = libc.start + offset;
    symbol.start = libc.path ? libc.start : program.start;
    symbol.end = libc.path ? libc.end : program.end;
    maps_free(&maps);
    return symbol;
}
