#include "agent/examiner/core.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/procfs.h>
#include <unistd.h>

#include "agent/examiner/extent.h"
#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/fault.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/quantity.h"

#define OWNER "CORE"
#define CHUNK MIB

/* ---- Notes */

static void append_padded(struct buffer *buffer, const void *bytes, size_t size) {
    MUST(buffer_append(buffer, bytes, size) && buffer_append(buffer, "\0\0\0", -size % 4));
}

static void add_note(struct buffer *notes, uint32_t type, const void *bytes, size_t size) {
    ElfW(Nhdr) header = {.n_namesz = sizeof OWNER, .n_descsz = (uint32_t)size, .n_type = type};
    append_padded(notes, &header, sizeof header);
    append_padded(notes, OWNER, sizeof OWNER);
    append_padded(notes, bytes, size);
}

static void add_thread(struct buffer *notes, uint32_t thread, const struct registers *registers,
                       int signal) {
    struct elf_prstatus status = {
        .pr_info.si_signo = signal,
        .pr_cursig = (short)signal,
        .pr_pid = (pid_t)thread,
        .pr_fpvalid = true,
    };
    memcpy(status.pr_reg, registers->general, sizeof status.pr_reg);
    add_note(notes, NT_PRSTATUS, &status, sizeof status);
    add_note(notes, NT_FPREGSET, &registers->floating, sizeof registers->floating);
}

static void add_process(struct buffer *notes, const Examiner__Process *process, pid_t thread) {
    struct buffer text = {0};
    struct elf_prpsinfo about = {.pr_sname = 'R', .pr_pid = (pid_t)process->pid};
    snprintf(about.pr_fname, sizeof about.pr_fname, "%s", process->name);
    procfs_read(thread, "cmdline", &text);
    for (size_t i = 0; i + 1 < MIN(text.size, sizeof about.pr_psargs); i++)
        about.pr_psargs[i] = (char)(text.data[i] ? text.data[i] : ' ');
    add_note(notes, NT_PRPSINFO, &about, sizeof about);
    if (procfs_read(thread, "auxv", &text))
        add_note(notes, NT_AUXV, text.data, text.size);
    buffer_free(&text);
}

/* A count and a unit of offsets; each mapping's start, end and offset; and then their paths. */
static void add_files(struct buffer *notes, const struct space *space) {
    struct buffer table = {0};
    struct buffer paths = {0};
    MUST(buffer_append(&table, (unsigned long[]){0, SPACE_PAGE}, 2 * sizeof(long)));
    BUFFER_EACH (mapping, &space->maps.mappings, struct mapping) {
        unsigned long row[] = {mapping->start, mapping->end, mapping->offset / SPACE_PAGE};
        if (mapping->path[0] != '/' || mapping->path[procfs_path_length(mapping->path)])
            continue;
        MUST(buffer_append(&table, row, sizeof row) && buffer_append_string(&paths, mapping->path));
        BUFFER_ITEMS(&table, unsigned long)[0]++;
    }
    MUST(buffer_append(&table, paths.data, paths.size));
    add_note(notes, NT_FILE, table.data, table.size);
    buffer_free(&paths);
    buffer_free(&table);
}

/* gdb opens on the first thread. */
static void make_notes(struct buffer *notes, const Examiner__Request *request,
                       const struct space *space) {
    const Examiner__Process *process = request->processes[0];
    struct fault fault;
    memcpy(&fault, request->crash->present.data, sizeof fault);
    add_process(notes, process, space->thread);
    add_thread(notes, process->threads[0]->id, &fault.registers, fault.signal.si_signo);
    add_note(notes, NT_SIGINFO, &fault.signal, sizeof fault.signal);
    for (size_t i = 1; i < process->n_threads; i++) {
        struct registers registers;
        if (!process->threads[i]->has_registers)
            continue;
        memcpy(&registers, process->threads[i]->registers.data, sizeof registers);
        add_thread(notes, process->threads[i]->id, &registers, fault.signal.si_signo);
    }
    add_files(notes, space);
}

/* ---- The file */

/* Everything that comes before the memory. */
static void make_head(struct buffer *head, const struct buffer *notes, const struct extent *extents,
                      size_t count) {
    ElfW(Ehdr) header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = REGISTERS_MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(ElfW(Phdr)),
        .e_phnum = (uint16_t)(count + 1),
    };
    ElfW(Phdr) segment = {
        .p_type = PT_NOTE,
        .p_offset = sizeof header + header.e_phnum * sizeof segment,
        .p_filesz = notes->size,
        .p_align = 4,
    };
    MUST(buffer_append(head, &header, sizeof header) &&
         buffer_append(head, &segment, sizeof segment));
    for (const struct extent *extent = extents; extent < extents + count; extent++) {
        int protection = extent->mapping->protection;
        segment = (ElfW(Phdr)){
            .p_type = PT_LOAD,
            .p_flags =
                PF_R | (protection & PROT_WRITE ? PF_W : 0) | (protection & PROT_EXEC ? PF_X : 0),
            .p_offset = roundup(segment.p_offset + segment.p_filesz, SPACE_PAGE),
            .p_vaddr = extent->start,
            .p_filesz = extent->is_saved ? extent->end - extent->start : 0,
            .p_memsz = extent->end - extent->start,
            .p_align = SPACE_PAGE,
        };
        MUST(buffer_append(head, &segment, sizeof segment));
    }
    static const uint8_t padding[SPACE_PAGE];
    MUST(buffer_append(head, notes->data, notes->size) &&
         buffer_append(head, padding, -head->size % SPACE_PAGE));
}

/* What cannot be read, such as the part of a mapping past the end of its file, becomes zeros. */
static bool write_extent(int file, const struct space *space, const struct extent *extent) {
    static uint8_t bytes[CHUNK];
    for (uint64_t address = extent->start; address < extent->end; address += CHUNK) {
        size_t size = MIN(CHUNK, extent->end - address);
        ssize_t count = pread(space->memory, bytes, size, (off_t)address);
        size_t known = (size_t)MAX(count, 0);
        memset(bytes + known, 0, size - known);
        if (!file_write(file, bytes, size))
            return false;
    }
    return true;
}

bool core_write(int file, const Examiner__Request *request, const struct space *space,
                uint64_t room, struct error *remark) {
    struct buffer chosen = {0};
    uint64_t omitted = extent_choose(space, room, &chosen);
    const struct extent *extents = BUFFER_ITEMS(&chosen, struct extent);
    size_t count = BUFFER_COUNT(&chosen, struct extent);
    struct buffer notes = {0};
    struct buffer head = {0};
    make_notes(&notes, request, space);
    make_head(&head, &notes, extents, count);

    bool written = file_write(file, head.data, head.size);
    for (size_t i = 0; written && i < count; i++)
        written = !extents[i].is_saved || write_extent(file, space, &extents[i]);
    if (!written)
        fail_errno(remark, "cannot write to %s", request->dump_folder);
    else if (omitted)
        fail(remark, ERROR_LIMIT, "The core lacks the largest %s of memory: there was room for %s.",
             quantity_size(omitted).text, quantity_size(room).text);
    buffer_free(&head);
    buffer_free(&notes);
    buffer_free(&chosen);
    return written;
}
