#include "agent/probes/mpi/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/probes/mpi/mpich.h"
#include "agent/probes/shared/original.h"

/* HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM, without which a topology from a file cannot bind. */
#define IS_THIS_SYSTEM 2UL

/* As in <hwloc.h>, of version 2. */
EXPORTED int hwloc_topology_load(void *topology);
int hwloc_topology_set_xml(void *topology, const char *path);
int hwloc_topology_export_xml(void *topology, const char *path, unsigned long flags);
int hwloc_topology_set_flags(void *topology, unsigned long flags);
unsigned long hwloc_topology_get_flags(void *topology);

_Thread_local bool topology_is_due;

/* The user may have given hwloc a topology of their own. */
static bool may_share(const void *caller) {
    return mpich_is_loaded(caller) && original_seek("hwloc_topology_get_flags", caller) &&
           !getenv("HWLOC_XMLFILE") && !getenv("HWLOC_SYNTHETIC");
}

/* The folder is locked. */
static int find_and_publish(void *topology, const char *path, const void *caller) {
    char draft[PATH_MAX + sizeof ".new"];
    snprintf(draft, sizeof draft, "%s.new", path);
    int result = ORIGINAL_FOR(caller, hwloc_topology_load)(topology);
    if (result == 0 && ORIGINAL_FOR(caller, hwloc_topology_export_xml)(topology, draft, 0) == 0)
        rename(draft, path);
    return result;
}

static int adopt(void *topology, const char *path, const void *caller) {
    if (ORIGINAL_FOR(caller, hwloc_topology_set_xml)(topology, path) == 0) {
        unsigned long flags = ORIGINAL_FOR(caller, hwloc_topology_get_flags)(topology);
        ORIGINAL_FOR(caller, hwloc_topology_set_flags)(topology, flags | IS_THIS_SYSTEM);
    }
    return ORIGINAL_FOR(caller, hwloc_topology_load)(topology);
}

int hwloc_topology_load(void *topology) {
    const void *caller = __builtin_return_address(0);
    const char *folder = topology_is_due && may_share(caller) ? getenv("HALTER_MPI") : NULL;
    topology_is_due = false;
    int lock = folder ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (lock < 0)
        return ORIGINAL_FOR(caller, hwloc_topology_load)(topology);

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/topology.xml", folder);
    TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    bool is_first = access(path, F_OK) < 0;
    int result = is_first ? find_and_publish(topology, path, caller) : 0;
    close(lock);
    return is_first ? result : adopt(topology, path, caller);
}
