#include "agent/keeper/launch/binary.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "agent/keeper/footprint.h"
#include "common/file.h"
#include "common/macros.h"

struct binary {
    int descriptor;
    Elf *elf;
};

/* It is read and not mapped, since a rebuild that truncated it would then kill the keeper. */
static bool binary_open(struct binary *binary, const char *path) {
    elf_version(EV_CURRENT);
    binary->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    binary->elf = elf_begin(binary->descriptor, ELF_C_READ, NULL);
    return elf_kind(binary->elf) == ELF_K_ELF;
}

static void binary_close(struct binary *binary) {
    elf_end(binary->elf);
    file_close(&binary->descriptor);
}

/* The contents of the first section of a type, or NULL. */
static Elf_Data *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

static bool find_segment(Elf *elf, GElf_Word type, GElf_Phdr *header) {
    for (int i = 0; gelf_getphdr(elf, i, header); i++)
        if (header->p_type == type)
            return true;
    return false;
}

/* Finds any of `names`, which ends with NULL, with or without a version after it. */
static bool find_symbol(Elf *elf, GElf_Word table, const char *const *names, GElf_Sym *symbol) {
    GElf_Shdr header;
    Elf_Data *symbols = find_section(elf, table, &header);
    for (int i = 0; symbols && gelf_getsym(symbols, i, symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol->st_name);
        /* A weak reference only asks whether something else has brought the symbol. */
        if (!name || (symbol->st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol->st_info) == STB_WEAK))
            continue;
        for (const char *const *wanted = names; *wanted; wanted++) {
            size_t length = strlen(*wanted);
            if (strncmp(name, *wanted, length) == 0 && (!name[length] || name[length] == '@'))
                return true;
        }
    }
    return false;
}

bool binary_names_leak_checker(const char *libraries) {
    static const char *const names[] = {"libasan", "liblsan", "libhwasan", "libclang_rt."};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(libraries, names[i]))
            return true;
    return false;
}

static bool names_fortran_runtime(const char *library) {
    return strstr(library, "libgfortran") != NULL;
}

static bool needs_library(Elf *elf, bool (*is_wanted)(const char *library)) {
    GElf_Shdr header;
    Elf_Data *entries = find_section(elf, SHT_DYNAMIC, &header);
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
        if (entry.d_tag != DT_NEEDED)
            continue;
        const char *library = elf_strptr(elf, header.sh_link, entry.d_un.d_val);
        if (library && is_wanted(library))
            return true;
    }
    return false;
}

static struct traits read_traits(Elf *elf) {
    if (gelf_getclass(elf) != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32))
        return (struct traits){.kind = BINARY_FOREIGN};
    struct traits traits = {.has_symbols = find_section(elf, SHT_SYMTAB, &(GElf_Shdr){0}) != NULL};
    GElf_Word table = traits.has_symbols ? SHT_SYMTAB : SHT_DYNSYM;
    GElf_Sym symbol;
    if (needs_library(elf, binary_names_leak_checker) ||
        find_symbol(elf, table, (const char *[]){"__asan_init", "__lsan_init", NULL}, &symbol))
        traits.kind = BINARY_LEAK_CHECKED;
    else if (find_symbol(elf, table, (const char *[]){"ptrace", NULL}, &symbol))
        traits.kind = BINARY_TRACER;
    traits.is_fortran =
        needs_library(elf, names_fortran_runtime) ||
        find_symbol(elf, table, (const char *[]){"_gfortran_runtime_error", NULL}, &symbol);
    return traits;
}

static struct traits inspect(const char *path, const struct stat *status) {
    if (status->st_mode & (S_ISUID | S_ISGID) || getxattr(path, "security.capability", NULL, 0) > 0)
        return (struct traits){.kind = BINARY_PRIVILEGED};
    struct binary binary;
    struct traits traits = {.kind = BINARY_FOREIGN};
    if (binary_open(&binary, path))
        traits = read_traits(binary.elf);
    else if (binary.descriptor >= 0)
        traits.kind = BINARY_SCRIPT;
    binary_close(&binary);
    /* Its symbols must not count towards the peak of the task that is about to start. */
    if (status->st_size > (off_t)MIB)
        footprint_shrink();
    return traits;
}

static bool is_unchanged(const struct stat *before, const struct stat *now) {
    return before->st_dev == now->st_dev && before->st_ino == now->st_ino &&
           before->st_size == now->st_size && before->st_mode == now->st_mode &&
           before->st_ctim.tv_sec == now->st_ctim.tv_sec &&
           before->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

struct traits binary_classify(const char *path, const struct stat *status) {
    static struct verdict {
        struct stat status;
        struct traits traits;
    } recent[32];
    static size_t inspected;

    for (size_t i = 0; i < COUNT_OF(recent); i++)
        if (is_unchanged(&recent[i].status, status))
            return recent[i].traits;
    struct verdict *oldest = &recent[inspected++ % COUNT_OF(recent)];
    *oldest = (struct verdict){*status, inspect(path, status)};
    return oldest->traits;
}

static bool find_definition(Elf *elf, GElf_Word table, const char *name, GElf_Sym *symbol) {
    return find_symbol(elf, table, (const char *[]){name, NULL}, symbol) &&
           symbol->st_shndx != SHN_UNDEF;
}

bool binary_find_symbol(const char *path, const char *name, uint64_t *offset) {
    struct binary binary;
    GElf_Phdr first;
    GElf_Sym symbol;
    bool found = binary_open(&binary, path) && find_segment(binary.elf, PT_LOAD, &first) &&
                 (find_definition(binary.elf, SHT_DYNSYM, name, &symbol) ||
                  find_definition(binary.elf, SHT_SYMTAB, name, &symbol));
    if (found)
        *offset = symbol.st_value - (first.p_vaddr - first.p_offset);
    binary_close(&binary);
    return found;
}

bool binary_find_loader(const char *path, char loader[PATH_MAX]) {
    struct binary binary;
    GElf_Phdr segment;
    bool found = binary_open(&binary, path) && find_segment(binary.elf, PT_INTERP, &segment) &&
                 segment.p_filesz < PATH_MAX &&
                 pread(binary.descriptor, loader, segment.p_filesz, (off_t)segment.p_offset) ==
                     (ssize_t)segment.p_filesz;
    if (found)
        loader[segment.p_filesz] = '\0';
    binary_close(&binary);
    return found;
}
