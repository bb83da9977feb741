/* The limits that control groups put on this process, as a container or a batch system sets them.
 * Both versions are read, since a machine can have its controllers in either. A group is also bound
 * by each one above it, so the least counts. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* UINT64_MAX for none. */
struct cgroup_limits {
    uint64_t cpus; /* its share of the time, rounded up */
    uint64_t memory;
};

/* From the texts of /proc/self/cgroup and /proc/self/mountinfo. */
struct cgroup_limits cgroup_read_limits(const char *groups, const char *mounts);

struct cgroup_place {
    char folder[PATH_MAX];
    size_t top; /* the length of the part of that which is the mount point */
};

/* Where the process's group is, for a controller of version 1, or for "" in version 2. */
bool cgroup_locate(const char *groups, const char *mounts, const char *controller,
                   struct cgroup_place *place);
