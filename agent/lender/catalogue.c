#include "agent/lender/catalogue.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <libgen.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/stamp.h"
#include "common/text.h"
#include "proto/model/codec.h"

#define SYSTEM_DEBUG "/usr/lib/debug"

/* Anything larger was generated, and nobody reads it. */
#define SOURCE_LIMIT (16 * MIB)

struct catalogue {
    const struct view *view;
    char scratch[PATH_MAX];
    void *seen; /* paths, for tsearch */
    struct buffer *packed;
};

static int compare_paths(const void *first, const void *second) {
    return strcmp(first, second);
}

static bool is_new(struct catalogue *catalogue, const char *path) {
    if (tfind(path, &catalogue->seen, compare_paths))
        return false;
    MUST(tsearch(must_copy(path), &catalogue->seen, compare_paths));
    return true;
}

/* Packed messages that follow each other read as one, with their repeated fields joined. */
static void add(struct catalogue *catalogue, const char *path, Wire__Lendable *file) {
    file->path = (ProtobufCBinaryData){strlen(path), (uint8_t *)path};
    Wire__Catalogue part = WIRE__CATALOGUE__INIT;
    part.files = &file;
    part.n_files = 1;
    MUST(codec_pack(&part, catalogue->packed));
}

static Wire__Lendable describe(const struct stat *status, struct stamp *stamp) {
    Wire__Lendable file = WIRE__LENDABLE__INIT;
    file.stamp = stamp->text;
    file.size = (uint64_t)status->st_size;
    file.modified = status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec / 1000;
    return file;
}

/* ---- Sources */

static void add_source(struct catalogue *catalogue, const char *folder, const char *name) {
    char path[PATH_MAX];
    struct stat status;
    if (*name != '/' && folder && file_join(path, folder, name, NULL))
        name = path;
    if (*name != '/' || !is_new(catalogue, name) || !view_stat(catalogue->view, name, &status) ||
        (size_t)status.st_size > SOURCE_LIMIT)
        return;
    struct stamp stamp = stamp_of_inode(&status);
    Wire__Lendable file = describe(&status, &stamp);
    char real[PATH_MAX];
    file.source = true;
    file.real = realpath(name, real);
    add(catalogue, name, &file);
}

/* False if the file has no debug information. */
static bool add_sources(struct catalogue *catalogue, Elf *elf) {
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    bool has_units = false;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
        const char *folder =
            dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &(Dwarf_Attribute){0}));
        Dwarf_Files *files;
        size_t count;
        if (dwarf_getsrcfiles(&die, &files, &count) != 0)
            continue;
        has_units = true;
        for (size_t i = 0; i < count; i++)
            add_source(catalogue, folder, dwarf_filesrc(files, i, NULL, NULL) ?: "");
    }
    dwarf_end(dwarf);
    return has_units;
}

/* ---- Modules */

/* Adds it, and returns its descriptor; or -1. */
static int add_binary(struct catalogue *catalogue, const char *path, struct stamp *stamp,
                      struct error *error) {
    struct stat status;
    int descriptor = view_open(catalogue->view, path, &status, error);
    if (descriptor < 0)
        return -1;
    char link[32];
    char real[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, real, sizeof real - 1) > 0 && view_has_older(catalogue->view, real)) {
        fail(error, ERROR_NOT_FOUND, "it has been replaced since the task loaded it");
        file_close(&descriptor);
        return -1;
    }
    *stamp = stamp_of(descriptor, &status);
    Wire__Lendable file = describe(&status, stamp);
    file.sent = catalogue->scratch[0] && starts_with(real, catalogue->scratch);
    add(catalogue, path, &file);
    return descriptor;
}

/* Takes `path`. The system's own debug information is slow to unpack, and comes without sources. */
static bool add_debug_file(struct catalogue *catalogue, char *path) {
    int descriptor = add_binary(catalogue, path, &(struct stamp){0}, NULL);
    bool found = descriptor >= 0;
    if (found && !starts_with(path, SYSTEM_DEBUG)) {
        Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
        add_sources(catalogue, elf);
        elf_end(elf);
    }
    file_close(&descriptor);
    free(path);
    return found;
}

/* Looks where gdb does, and in its order. */
static bool add_separate(struct catalogue *catalogue, const char *path, Elf *elf,
                         const char *stamp) {
    if (stamp_has_build_id(stamp) &&
        add_debug_file(catalogue, must_format(SYSTEM_DEBUG "/.build-id/%.2s/%.*s.debug", stamp,
                                              (int)strcspn(stamp + 2, "-"), stamp + 2)))
        return true;
    const char *name = dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0});
    const char *folder = dirname(strndupa(path, PATH_MAX));
    return name && (add_debug_file(catalogue, must_format("%s/%s", folder, name)) ||
                    add_debug_file(catalogue, must_format("%s/.debug/%s", folder, name)) ||
                    add_debug_file(catalogue, must_format(SYSTEM_DEBUG "%s/%s", folder, name)));
}

static const char *find_loader(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Elf_Data *name = segment.p_type != PT_INTERP
                             ? NULL
                             : elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
                                                    segment.p_filesz, ELF_T_BYTE);
        if (name && name->d_size > 0 && memchr(name->d_buf, '\0', name->d_size))
            return name->d_buf;
    }
    return NULL;
}

static void add_module(struct catalogue *catalogue, const char *path, char loader[PATH_MAX]) {
    if (!is_new(catalogue, path))
        return;
    struct error error;
    struct stamp stamp;
    int descriptor = add_binary(catalogue, path, &stamp, &error);
    if (descriptor < 0) {
        Wire__Lendable file = WIRE__LENDABLE__INIT;
        file.stamp = "";
        file.trouble = error.message;
        add(catalogue, path, &file);
        return;
    }
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf && !add_sources(catalogue, elf))
        add_separate(catalogue, path, elf, stamp.text);
    if (elf && loader && !loader[0])
        snprintf(loader, PATH_MAX, "%s", find_loader(elf) ?: "");
    elf_end(elf);
    file_close(&descriptor);
}

void catalogue_compile(const struct view *view, const Wire__Loan *loan, const char *scratch,
                       struct buffer *packed) {
    struct catalogue catalogue = {.view = view, .packed = packed};
    if (!realpath(scratch, catalogue.scratch))
        catalogue.scratch[0] = '\0';
    elf_version(EV_CURRENT);
    char loader[PATH_MAX] = "";
    for (size_t i = 0; i < loan->n_modules; i++) {
        char *path = must_format("%.*s", (int)loan->modules[i].len, (char *)loan->modules[i].data);
        add_module(&catalogue, path, loader);
        free(path);
    }
    if (loader[0])
        add_module(&catalogue, loader, NULL);
    tdestroy(catalogue.seen, free);
}
