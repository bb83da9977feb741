#include "agent/machine/cores.h"

#include <fcntl.h>
#include <inttypes.h>
#include <paths.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

/* "halt", to stay clear of any other program with the same idea. */
#define FIRST_BYTE 0x68616c74

struct core {
    uint32_t number;
    bool is_twin; /* a second hardware thread */
    uint32_t package;
    bool is_taken;
};

static uint32_t read_topology(uint32_t core, const char *name, uint32_t otherwise) {
    char path[128];
    struct buffer text = {0};
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%" PRIu32 "/topology/%s", core, name);
    bool known = file_read(path, 64 * KIB, &text, NULL) && text.size > 0;
    uint32_t first = known ? (uint32_t)strtoul((const char *)text.data, NULL, 10) : otherwise;
    buffer_free(&text);
    return first;
}

/* Neighbouring ranks share a package, and none shares a physical core while another is free. */
static int compare_cores(const void *left, const void *right) {
    const struct core *a = left;
    const struct core *b = right;
    return ASCENDING(a->is_twin, b->is_twin)     ?: ASCENDING(a->package, b->package)
                                             ?: ASCENDING(a->number, b->number);
}

static void discover(struct cores *cores) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (uint32_t number = 0; number < CPU_SETSIZE; number++) {
        if (!CPU_ISSET(number, &allowed))
            continue;
        struct core core = {
            .number = number,
            .is_twin = read_topology(number, "thread_siblings_list", number) != number,
            .package = read_topology(number, "physical_package_id", 0),
        };
        MUST(buffer_append(&cores->list, &core, sizeof core));
    }
    qsort(cores->list.data, BUFFER_COUNT(&cores->list, struct core), sizeof(struct core),
          compare_cores);
    cores->locks = open(_PATH_DEVNULL, O_WRONLY | O_CLOEXEC);
}

size_t cores_count(struct cores *cores) {
    if (cores->list.size == 0)
        discover(cores);
    return BUFFER_COUNT(&cores->list, struct core);
}

static bool lock(const struct cores *cores, const struct core *core, short type) {
    struct flock byte = {.l_type = type, .l_start = FIRST_BYTE + core->number, .l_len = 1};
    return fcntl(cores->locks, F_OFD_SETLK, &byte) == 0;
}

void cores_take(struct cores *cores, uint32_t count, struct buffer *taken) {
    for (size_t i = 0; i < cores_count(cores) && count > 0; i++) {
        struct core *core = &BUFFER_ITEMS(&cores->list, struct core)[i];
        if (core->is_taken || !lock(cores, core, F_WRLCK))
            continue;
        core->is_taken = true;
        MUST(buffer_append(taken, &core->number, sizeof core->number));
        count--;
    }
    if (count > 0)
        cores_give_back(cores, taken);
}

/* They were taken in the order of the list. */
void cores_give_back(struct cores *cores, struct buffer *taken) {
    struct core *core = BUFFER_ITEMS(&cores->list, struct core);
    BUFFER_EACH (number, taken, uint32_t) {
        while (core->number != *number)
            core++;
        core->is_taken = false;
        lock(cores, core, F_UNLCK);
    }
    buffer_free(taken);
}

void cores_free(struct cores *cores) {
    if (cores->list.size > 0)
        file_close(&cores->locks);
    buffer_free(&cores->list);
}
