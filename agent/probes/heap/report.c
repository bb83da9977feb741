#include "agent/probes/heap/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/probes/heap/spans.h"
#include "agent/probes/shared/image.h"
#include "common/macros.h"

enum {
    MODULE_LIMIT = 1024,
    SITE_LIMIT = 100,
    BUILD_ID_LIMIT = 32,
};

struct module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    char build_id[2 * BUILD_ID_LIMIT + 1];
    const char *path;
};

static char destination[PATH_MAX];
static struct module modules[MODULE_LIMIT];
static size_t module_count;
static char text[1 * MIB];
static size_t text_size;

void report_start(void) {
    const char *folder = getenv(REPORT_VARIABLE);
    if (folder)
        snprintf(destination, sizeof destination, "%s/" REPORT_FILE, folder);
}

static void deliver(const char *bytes, size_t size) {
    int file = open(destination, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    TEMP_FAILURE_RETRY(write(file, bytes, size));
    close(file);
}

/* How much of a name fits on one line. */
static int first_line(const char *name) {
    return (int)MIN(strcspn(name, "\n"), PATH_MAX);
}

void report_note(const char *predicate) {
    char line[1024];
    const char *name = program_invocation_short_name;
    int size = snprintf(line, sizeof line, "note %.*s %s\n", MIN(first_line(name), NAME_MAX), name,
                        predicate);
    deliver(line, MIN((size_t)size, sizeof line - 1));
}

/* ---- Modules */

static void read_build_id(struct module *module, const struct dl_phdr_info *info) {
    size_t size;
    const uint8_t *id = image_build_id(info, &size);
    for (size_t i = 0; size <= BUILD_ID_LIMIT && i < size; i++)
        snprintf(module->build_id + 2 * i, 3, "%02x", id[i]);
}

static int learn_module(struct dl_phdr_info *info, UNUSED size_t size, UNUSED void *unused) {
    struct module *module = &modules[module_count++];
    *module = (struct module){.start = UINTPTR_MAX, .bias = info->dlpi_addr, .build_id = "-"};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD) {
            module->start = MIN(module->start, module->bias + part->p_vaddr);
            module->end = MAX(module->end, module->bias + part->p_vaddr + part->p_memsz);
        }
    }
    read_build_id(module, info);
    char path[PATH_MAX];
    image_path(info, path);
    spans_lock();
    char *copy = spans_own(strlen(path) + 1);
    spans_unlock();
    module->path = copy ? memcpy(copy, path, strlen(path)) : "";
    return module_count == MODULE_LIMIT;
}

void report_learn_modules(void) {
    module_count = 0;
    dl_iterate_phdr(learn_module, NULL);
}

static const struct module *module_at(uintptr_t address) {
    for (const struct module *module = modules; module < modules + module_count; module++)
        if (address >= module->start && address < module->end)
            return module;
    return NULL;
}

/* ---- Leaks */

static bool is_users(const struct trace *site) {
    bool has_users = false;
    for (size_t i = 0; i < site->depth; i++) {
        const struct module *module = module_at(site->returns[i] - 1);
        if (module && heap_is_mpi_probe(module->path))
            return false;
        has_users |= module && !heap_is_system(module->path);
    }
    return has_users;
}

/* A line that does not fit is left out. */
__attribute__((format(printf, 1, 2))) static void add_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(text + text_size, sizeof text - text_size, format, arguments);
    va_end(arguments);
    if (size < sizeof text - text_size)
        text_size += size;
}

static void add_leak(uint64_t bytes, uint64_t blocks) {
    const char *name = program_invocation_short_name;
    add_line("leak %" PRIu64 " %" PRIu64 " %d %.*s\n", bytes, blocks, getpid(), first_line(name),
             name);
}

static void add_site(const struct trace *site) {
    add_leak(site->leaked_bytes, site->leaked_blocks);
    for (size_t i = 0; i < site->depth; i++) {
        const struct module *module = module_at(site->returns[i] - 1);
        if (module)
            add_line("frame %" PRIxPTR " %s %.*s\n", site->returns[i] - 1 - module->bias,
                     module->build_id, first_line(module->path), module->path);
    }
}

/* Removes it from the list. */
static struct trace *take_largest(struct trace **sites) {
    struct trace **largest = sites;
    for (struct trace **link = sites; *link; link = &(*link)->next_site)
        if ((*link)->leaked_bytes > (*largest)->leaked_bytes)
            largest = link;
    struct trace *site = *largest;
    *largest = site->next_site;
    return site;
}

void report_leaks(struct trace *sites) {
    for (struct trace **link = &sites; *link;)
        if (is_users(*link))
            link = &(*link)->next_site;
        else
            *link = (*link)->next_site;
    for (int count = 0; sites && count < SITE_LIMIT; count++)
        add_site(take_largest(&sites));

    /* The rest still count towards the total. */
    uint64_t bytes = 0;
    uint64_t blocks = 0;
    for (; sites; sites = sites->next_site) {
        bytes += sites->leaked_bytes;
        blocks += sites->leaked_blocks;
    }
    if (blocks > 0)
        add_leak(bytes, blocks);
    if (text_size > 0)
        deliver(text, text_size);
}
