#include "agent/machine/capacity.h"

#include <argz.h>
#include <ctype.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "agent/machine/cgroup.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/limits.h"

static struct cgroup_limits read_limits(void) {
    struct buffer groups = {0};
    struct buffer mounts = {0};
    struct cgroup_limits limits = {UINT64_MAX, UINT64_MAX};
    if (file_read("/proc/self/cgroup", MIB, &groups, NULL) &&
        file_read("/proc/self/mountinfo", 64 * MIB, &mounts, NULL))
        limits = cgroup_read_limits((const char *)groups.data, (const char *)mounts.data);
    buffer_free(&groups);
    buffer_free(&mounts);
    return limits;
}

static uint32_t count_names(const struct capacity *capacity) {
    return (uint32_t)argz_count((const char *)capacity->gpu_names.data, capacity->gpu_names.size);
}

static void number_gpus(struct capacity *capacity, uint32_t count) {
    for (uint32_t i = count_names(capacity); i < MIN(count, LIMIT_GPUS); i++)
        MUST(buffer_format(&capacity->gpu_names, "%" PRIu32 "%c", i, '\0'));
}

/* As for CUDA, the list ends at whatever is neither an index nor a UUID, such as -1. */
static void take_given_gpus(struct capacity *capacity, const char *list) {
    while (*(list += strspn(list, ", ")) && count_names(capacity) < LIMIT_GPUS) {
        if (!isdigit((unsigned char)*list) && strncmp(list, "GPU-", 4) != 0 &&
            strncmp(list, "MIG-", 4) != 0)
            return;
        int length = (int)strcspn(list, ", ");
        MUST(buffer_format(&capacity->gpu_names, "%.*s%c", length, list, '\0'));
        list += length;
    }
}

/* CUDA numbers the devices that it may open from 0, whichever they are. */
static uint32_t count_devices(void) {
    glob_t devices = {0};
    uint32_t count = 0;
    glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &devices);
    for (size_t i = 0; i < devices.gl_pathc; i++)
        count += access(devices.gl_pathv[i], R_OK | W_OK) == 0;
    globfree(&devices);
    return count;
}

void capacity_find(struct capacity *capacity) {
    struct cgroup_limits limits = read_limits();
    uint64_t cpus = uv_available_parallelism(); /* which heeds affinity, and so cpusets */
    uint64_t memory = uv_get_total_memory();
    const char *given = getenv("CUDA_VISIBLE_DEVICES");
    *capacity = (struct capacity){
        .cpus = (uint32_t)MIN(MIN(cpus, limits.cpus), LIMIT_SLOTS),
        .memory = MIN(memory, limits.memory),
        .gpus_were_given = given != NULL,
    };
    if (given)
        take_given_gpus(capacity, given);
    else
        number_gpus(capacity, count_devices());
    capacity->gpus = count_names(capacity);
}

bool capacity_set_gpus(struct capacity *capacity, uint32_t gpus, struct error *error) {
    if (capacity->gpus_were_given && gpus > count_names(capacity))
        return fail(error, ERROR_INVALID,
                    "--gpus %" PRIu32 " is more than the %" PRIu32
                    " that CUDA_VISIBLE_DEVICES allows this agent",
                    gpus, count_names(capacity));
    number_gpus(capacity, gpus);
    capacity->gpus = gpus;
    return true;
}

void capacity_name_gpus(const struct capacity *capacity, uint64_t gpus, struct buffer *text) {
    const struct buffer *names = &capacity->gpu_names;
    const char *comma = "";
    for (const char *name = NULL; (name = argz_next((const char *)names->data, names->size, name));
         gpus >>= 1) {
        if (gpus & 1) {
            MUST(buffer_format(text, "%s%s", comma, name));
            comma = ",";
        }
    }
}

void capacity_free(struct capacity *capacity) {
    buffer_free(&capacity->gpu_names);
}
