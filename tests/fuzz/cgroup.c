/* /proc/self/cgroup, a NUL, and /proc/self/mountinfo. No file is opened.
 * Links: agent_cgroup */
#include "fuzz.h"

#include "agent/machine/cgroup.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char *const controllers[] = {"", "cpu", "memory"};
    char *groups = fuzz_text(bytes, size);
    size_t used = MIN(strlen(groups) + 1, size);
    char *mounts = fuzz_text(bytes + used, size - used);
    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        struct cgroup_place place;
        if (cgroup_locate(groups, mounts, controllers[i], &place))
            assert(place.top <= strlen(place.folder));
    }
    free(groups);
    free(mounts);
    return 0;
}
