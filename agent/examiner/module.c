#include "agent/examiner/module.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/file.h"
#include "common/memory.h"

#define IMAGE_LIMIT GIB

enum {
    SEGMENTS = 32
};

int module_open(const struct space *space, const char *path) {
    char program[PATH_MAX];
    char location[PATH_MAX + 32];
    if (procfs_program(space->thread, program) && strcmp(program, path) == 0)
        snprintf(location, sizeof location, "/proc/%d/exe", space->thread);
    else if (path[0] == '/' && !path[procfs_path_length(path)])
        snprintf(location, sizeof location, "/proc/%d/root%s", space->thread, path);
    else
        return -1;
    return open(location, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool copy_segment(const struct space *space, uint64_t bias, const ElfW(Phdr) * segment,
                         int image) {
    if (segment->p_filesz > IMAGE_LIMIT)
        return false;
    void *bytes = must_allocate(1, segment->p_filesz);
    bool copied = space_read(space, bias + segment->p_vaddr, bytes, segment->p_filesz) &&
                  file_write_at(image, bytes, segment->p_filesz, segment->p_offset);
    free(bytes);
    return copied;
}

/* For the vDSO, and for a library that has been rebuilt: as much of the file as was loaded. */
static int recover_file(const struct space *space, uint64_t base) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[SEGMENTS];
    if (!space_read(space, base, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > SEGMENTS ||
        !space_read(space, base + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return -1;
    int image = memfd_create("image", MFD_CLOEXEC);
    const ElfW(Phdr) *first = NULL;
    for (const ElfW(Phdr) *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        first = first ? first : segment;
        if (!copy_segment(space, base - (first->p_vaddr - first->p_offset), segment, image))
            break;
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    if (!file_write_at(image, &header, sizeof header, 0))
        file_close(&image);
    return image;
}

static int find_file(UNUSED Dwfl_Module *module, void **space, const char *path, Dwarf_Addr base,
                     UNUSED char **name, UNUSED Elf **elf) {
    int file = module_open(*space, path);
    return file >= 0 ? file : recover_file(*space, base);
}

static int find_no_debug_file(UNUSED Dwfl_Module *module, UNUSED void **space,
                              UNUSED const char *path, UNUSED Dwarf_Addr base,
                              UNUSED const char *file, UNUSED const char *link,
                              UNUSED GElf_Word checksum, UNUSED char **name) {
    return -1;
}

static bool follows_own_file(const struct mapping *mapping, const struct mapping *first) {
    return mapping > first && strcmp(mapping[-1].path, mapping->path) == 0;
}

/* The mapping of the start of the file whose code this is. A runtime that is printing a backtrace
 * may have mapped the same file again nearby, so it is the nearest. But lld can have the first two
 * segments share a page of the file. */
static const struct mapping *find_base(const struct mapping *code, const struct mapping *first) {
    const struct mapping *base = code;
    while (base > first && (base->offset > 0 || strcmp(base->path, code->path) != 0))
        base--;
    if (base->offset > 0 || strcmp(base->path, code->path) != 0)
        return NULL;
    bool shares_page = base == code && follows_own_file(code, first) && code[-1].offset == 0 &&
                       code[-1].start + SPACE_PAGE == code->start;
    return shares_page ? code - 1 : base;
}

Dwfl *module_report_all(struct space *space) {
    static const Dwfl_Callbacks callbacks = {.find_elf = find_file,
                                             .find_debuginfo = find_no_debug_file};
    Dwfl *modules = dwfl_begin(&callbacks);
    MUST(modules);
    const struct mapping *mappings = BUFFER_ITEMS(&space->maps.mappings, struct mapping);
    for (size_t i = BUFFER_COUNT(&space->maps.mappings, struct mapping); i-- > 0;) {
        const struct mapping *code = &mappings[i];
        bool has_file = code->path[0] == '/' || strcmp(code->path, "[vdso]") == 0;
        const struct mapping *base =
            has_file && code->protection & PROT_EXEC ? find_base(code, mappings) : NULL;
        if (!base)
            continue;
        void **context;
        Dwfl_Module *module = dwfl_report_module(modules, code->path, base->start, code->end);
        MUST(dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL));
        *context = space;
        i = (size_t)(base - mappings);
    }
    dwfl_report_end(modules, NULL, NULL);
    return modules;
}

const char *module_path(Dwfl_Module *module) {
    return dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

Dwarf_Frame *module_find_rules(Dwfl *modules, uint64_t address, Dwarf_Addr *bias) {
    Dwarf_CFI *table = dwfl_module_eh_cfi(dwfl_addrmodule(modules, address), bias);
    Dwarf_Frame *rules;
    return table && dwarf_cfi_addrframe(table, address - *bias, &rules) == 0 ? rules : NULL;
}
