#include "agent/keeper/procfs.h"

#include <dirent.h>
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include <fcntl.h>
#include <time.h>

#define DELETED " (deleted)"

#define IGNORED_BY_DEFAULT                                                                         \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

enum {
    FORKED_WITHOUT_EXEC = 0x40
};

struct procfs_path procfs_path(pid_t pid, const char *name) {
    struct procfs_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

struct procfs_path procfs_descriptor(pid_t pid, int descriptor) {
    struct procfs_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", pid, descriptor);
    return path;
}

bool procfs_read(pid_t pid, const char *name, struct buffer *contents) {
    contents->size = 0;
    return file_read(procfs_path(pid, name).text, 64 * MIB, contents, NULL);
}

bool procfs_program(pid_t pid, char path[PATH_MAX]) {
    ssize_t length = readlink(procfs_path(pid, "exe").text, path, PATH_MAX - 1);
    path[MAX(length, 0)] = '\0';
    return length > 0;
}

size_t procfs_path_length(const char *path) {
    size_t length = strlen(path);
    size_t mark = strlen(DELETED);
    return length > mark && strcmp(path + length - mark, DELETED) == 0 ? length - mark : length;
}

uint64_t procfs_auxiliary(pid_t pid, uint64_t type) {
    struct buffer vector = {0};
    uint64_t value = 0;
    if (procfs_read(pid, "auxv", &vector))
        for (size_t i = 0; i < BUFFER_COUNT(&vector, Elf64_auxv_t); i++)
            if (BUFFER_ITEMS(&vector, Elf64_auxv_t)[i].a_type == type)
                value = BUFFER_ITEMS(&vector, Elf64_auxv_t)[i].a_un.a_val;
    buffer_free(&vector);
    return value;
}

int64_t procfs_stat_field(const struct buffer *stat, enum procfs_field index) {
    const char *at = strrchr((const char *)stat->data, ')');
    for (unsigned i = 0; at && i < index; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

uint64_t procfs_number_after(const struct buffer *text, const char *label) {
    const char *found = strstr((const char *)text->data, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

int64_t procfs_stat_time(const struct buffer *stat, enum procfs_field one,
                         enum procfs_field other) {
    return (procfs_stat_field(stat, one) + procfs_stat_field(stat, other)) * SECOND /
           sysconf(_SC_CLK_TCK);
}

uint64_t procfs_stat_memory(const struct buffer *stat) {
    return (uint64_t)(procfs_stat_field(stat, PROCFS_RESIDENT_PAGES) * getpagesize());
}

int64_t procfs_cpu_time(pid_t pid) {
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

bool procfs_has_yet_to_exec(pid_t pid) {
    struct buffer text = {0};
    bool is_fork = procfs_read(pid, "stat", &text) &&
                   procfs_stat_field(&text, PROCFS_FLAGS) & FORKED_WITHOUT_EXEC;
    buffer_free(&text);
    return is_fork;
}

static void list_numbers(const char *path, struct buffer *pids) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            MUST(buffer_append(pids, &pid, sizeof pid));
    }
    closedir(folder);
}

void procfs_threads(pid_t pid, struct buffer *threads) {
    list_numbers(procfs_path(pid, "task").text, threads);
}

void procfs_processes(struct buffer *pids) {
    list_numbers("/proc", pids);
}

/* It is the last figure in /proc/loadavg, which is kept open because this is asked so often. */
pid_t procfs_newest_pid(void) {
    static int load = -1;
    if (load < 0)
        load = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    char text[128] = "";
    const char *last = pread(load, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

/* What follows `label`, or "". */
static const char *field(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

static uint64_t mask(const char *text, const char *label) {
    return strtoull(field(text, label), NULL, 16);
}

bool procfs_status(pid_t pid, struct procfs_status *status) {
    struct buffer contents = {0};
    bool found = procfs_read(pid, "status", &contents);
    if (found) {
        const char *text = (const char *)contents.data;
        *status = (struct procfs_status){
            .state = *field(text, "\nState:\t"),
            .process = (pid_t)strtol(field(text, "\nTgid:"), NULL, 10),
            .parent = (pid_t)strtol(field(text, "\nPPid:"), NULL, 10),
            .tracer = (pid_t)strtol(field(text, "\nTracerPid:"), NULL, 10),
            .threads = (unsigned)strtoul(field(text, "\nThreads:"), NULL, 10),
            .pending = mask(text, "\nShdPnd:"),
            .caught = mask(text, "\nSigCgt:"),
            .ignored = mask(text, "\nSigIgn:") | (IGNORED_BY_DEFAULT & ~mask(text, "\nSigCgt:")),
        };
        const char *name = field(text, "Name:\t");
        snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    }
    buffer_free(&contents);
    return found;
}

/* One whose main thread has exited looks like a zombie too. */
bool procfs_living_status(pid_t pid, struct procfs_status *status) {
    return procfs_status(pid, status) && (status->state != 'Z' || status->threads > 1);
}
