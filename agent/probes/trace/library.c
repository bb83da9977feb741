#include "agent/probes/trace/library.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agent/probes/shared/original.h"
#include "agent/probes/trace/tracer.h"
#include "common/macros.h"

struct library library;

/* A program may have its own copy of a library's variable, and that is then the one in use. */
static void *find_variable(const char *name) {
    return dlsym(RTLD_DEFAULT, name) ?: original_seek(name, NULL);
}

/* MPI_Wtime is never wrapped, so it leads to MPI itself. */
static bool choose(void) {
    abi_describer *const describers[] = {abi_openmpi, abi_mpich};
    char path[PATH_MAX];
    Dl_info place;
    bool is_found =
        dladdr(original_seek("PMPI_Wtime", NULL), &place) && realpath(place.dli_fname, path);
    for (size_t i = 0; is_found && i < COUNT_OF(describers); i++) {
        if (!describers[i])
            continue;
        library.abi = describers[i](find_variable);
        if (fnmatch(library.abi.files, basename(path), 0) == 0)
            return true;
    }
    tracer_warn("%s is not traced: Halter can trace OpenMPI (libmpi.so.40) and MPICH "
                "(libmpich.so.12 or libmpi.so.12), if built with libopenmpi-dev and libmpich-dev",
                is_found ? path : "this MPI");
    return false;
}

bool library_meet(void) {
    if (!choose())
        return false;
#define X(name) library.name = original_find("PMPI_" #name, NULL);
    LIBRARY_QUESTIONS(X)
#undef X
    library.Comm_rank(library.abi.world, &library.rank);
    library.Comm_size(library.abi.world, &library.size);
    return true;
}

uint64_t library_bytes(int64_t count, word type) {
    int64_t bytes = 0;
    if (count <= 0 || !type || type == library.abi.null_type)
        return 0;
    library.Type_size_x(type, &bytes);
    return __builtin_mul_overflow(bytes, count, &bytes) ? 0 : (uint64_t)MAX(bytes, 0);
}

/* The first way is quicker, but fails from 2 GiB. */
uint64_t library_status_bytes(const void *status) {
    int small = 0;
    library.Get_count((word)status, library.abi.byte, &small);
    int64_t bytes = small;
    if (small < 0)
        library.Get_elements_x((word)status, library.abi.byte, &bytes);
    return (uint64_t)MAX(bytes, 0);
}
