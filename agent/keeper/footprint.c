#include "agent/keeper/footprint.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/file.h"

void footprint_shrink(void) {
    malloc_trim(0);
    int control = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    if (control >= 0)
        file_write(control, "5", 1);
    file_close(&control);
}

static uint64_t peak_size(void) {
    struct buffer status = {0};
    uint64_t size =
        procfs_read(getpid(), "status", &status) ? procfs_number_after(&status, "\nVmHWM:") : 0;
    buffer_free(&status);
    return size;
}

static long count_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

bool footprint_has_grown(void) {
    static uint64_t first_size;
    static long faults;
    /* Memory grows only by page faults, and a keeper in its stride takes none. */
    if (first_size && count_faults() == faults)
        return false;
    uint64_t size = peak_size();
    if (!first_size)
        first_size = size;
    if (size > 2 * first_size) {
        footprint_shrink();
        size = peak_size();
    }
    faults = count_faults();
    return size > 2 * first_size;
}
