#include "agent/probes/trace/archive.h"

#include <stddef.h>

#include "agent/probes/shared/original.h"

const char archive_is_linked = 1;

/* The archive defines every other function that a program calls, and a linker drops a library from
 * which nothing is needed. */
double PMPI_Wtime(void);
__attribute__((used)) static double (*const keep_mpi)(void) = PMPI_Wtime;

/* A Fortran program names none of MPI's C functions, so these are what draws the archive in. */
#define FORWARD(name, parameters, ...)                                                             \
    __attribute__((weak)) EXPORTED void name parameters;                                           \
    void name parameters {                                                                         \
        ORIGINAL(name)(__VA_ARGS__);                                                               \
    }

FORWARD(mpi_init_, (int *error), error)
FORWARD(mpi_init_f08_, (int *error), error)
FORWARD(mpi_init_thread_, (int *required, int *given, int *error), required, given, error)
FORWARD(mpi_init_thread_f08_, (int *required, int *given, int *error), required, given, error)
