#include "agent/marshal/mend.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/keeper/maps.h"
#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/tracee.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"

#define TRACER_PATIENCE (2 * SECOND)

#ifdef __x86_64__

enum {
    BREAKPOINT = 0xcc,
};

/* In /proc/PID/pagemap */
#define PAGE_EXISTS (UINT64_C(3) << 62)
#define PAGE_IS_THE_FILES (UINT64_C(1) << 61)

struct patient {
    pid_t pid;
    int memory;
    int pagemap;
};

static int open_part(pid_t pid, const char *name, int access) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return open(path, access | O_CLOEXEC);
}

/* The program itself can be read even if it has been rebuilt. */
static int open_original(pid_t pid, const struct mapping *mapping) {
    for (int attempt = 0; attempt < 2; attempt++) {
        struct stat status;
        int file = attempt ? open_part(pid, "exe", O_RDONLY) : open(mapping->path, O_RDONLY);
        if (file >= 0 && fstat(file, &status) == 0 && status.st_ino == mapping->inode)
            return file;
        file_close(&file);
    }
    return -1;
}

/* Some libraries patch code too, and do so with more than one byte. */
static void restore_page(const struct patient *patient, uint64_t address, int file, off_t offset) {
    uint8_t now[PAGE_SIZE + 2] = {0};
    uint8_t before[PAGE_SIZE + 2] = {0};
    if (pread(patient->memory, now + 1, PAGE_SIZE, (off_t)address) != PAGE_SIZE ||
        pread(file, before + 1, PAGE_SIZE, offset) <= 0)
        return;
    for (size_t i = 1; i <= PAGE_SIZE; i++)
        if (now[i] == BREAKPOINT && before[i] != BREAKPOINT &&
            (now[i - 1] == before[i - 1] || now[i - 1] == BREAKPOINT) &&
            (now[i + 1] == before[i + 1] || now[i + 1] == BREAKPOINT))
            file_write_at(patient->memory, &before[i], 1, address + i - 1);
}

/* A page that has been written to is no longer its file's. */
static void restore_mapping(const struct patient *patient, const struct mapping *mapping) {
    int file = open_original(patient->pid, mapping);
    for (uint64_t address = mapping->start; file >= 0 && address < mapping->end;
         address += PAGE_SIZE) {
        uint64_t page;
        if (pread(patient->pagemap, &page, sizeof page,
                  (off_t)(address / PAGE_SIZE * sizeof page)) != sizeof page ||
            (page & PAGE_EXISTS && !(page & PAGE_IS_THE_FILES)))
            restore_page(patient, address, file,
                         (off_t)(mapping->offset + address - mapping->start));
    }
    file_close(&file);
}

static void restore_code(pid_t pid) {
    struct patient patient = {pid, open_part(pid, "mem", O_RDWR),
                              open_part(pid, "pagemap", O_RDONLY)};
    struct maps maps = {0};
    maps_read(&maps, pid, false);
    BUFFER_EACH (mapping, &maps.mappings, struct mapping)
        if (mapping->protection & PROT_EXEC && mapping->inode)
            restore_mapping(&patient, mapping);
    maps_free(&maps);
    file_close(&patient.memory);
    file_close(&patient.pagemap);
}

/* Detaching also ends any single-stepping. */
static void clear_watchpoints(pid_t thread) {
    int status;
    if (!tracee_request(PTRACE_SEIZE, thread, 0) || !tracee_request(PTRACE_INTERRUPT, thread, 0) ||
        TEMP_FAILURE_RETRY(waitpid(thread, &status, __WALL)) != thread)
        return;
    ptrace(PTRACE_POKEUSER, thread, offsetof(struct user, u_debugreg[7]), 0);
    bool has_signal = WIFSTOPPED(status) && status >> 16 == 0 && WSTOPSIG(status) != SIGTRAP;
    tracee_request(PTRACE_DETACH, thread, has_signal ? (unsigned)WSTOPSIG(status) : 0);
}

static void undo(pid_t pid) {
    struct buffer threads = {0};
    restore_code(pid);
    procfs_threads(pid, &threads);
    BUFFER_EACH (thread, &threads, pid_t)
        clear_watchpoints(*thread);
    buffer_free(&threads);
}

#else

static void undo(UNUSED pid_t pid) {
}

#endif

void mend(pid_t pid) {
    struct procfs_status status;
    int64_t deadline = clock_now() + TRACER_PATIENCE;
    while (procfs_status(pid, &status) && status.tracer && clock_now() < deadline)
        usleep(MILLISECOND);
    if (kill(pid, SIGSTOP) == 0)
        undo(pid);
}
