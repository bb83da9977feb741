/* The probe for MPI ranks. This file tells the agent what no launcher's protocol does: that a
 * process has called MPI_Init, whether or not its MPI then gets in touch; and which thread has
 * called MPI_Abort. It needs no MPI's header, since it looks at no handle.
 *
 * Each call has two names, because Fortran's bindings and profilers use the second. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/keeper/rank.h"
#include "agent/probes/mpi/metronome.h"
#include "agent/probes/mpi/mpich.h"
#include "agent/probes/mpi/progress.h"
#include "agent/probes/mpi/topology.h"
#include "agent/probes/shared/original.h"

EXPORTED int MPI_Init(int *argc, char ***argv);
EXPORTED int PMPI_Init(int *argc, char ***argv);
EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
EXPORTED int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided);
EXPORTED int MPI_Finalize(void);
EXPORTED int PMPI_Finalize(void);
EXPORTED int MPI_Abort(void *communicator, int code);
EXPORTED int PMPI_Abort(void *communicator, int code);

/* Returns the connection on which it has said this, or -1. */
static int dial(const char *command, int exit_code) {
    const char *folder = getenv("HALTER_MPI");
    const char *rank = getenv("HALTER_TASK");
    if (!folder || !rank)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/" RANK_SOCKET, folder);
    char line[128];
    snprintf(line, sizeof line, "cmd=halter_%s rank=%.10s thread=%d exitcode=%d\n", command, rank,
             gettid(), exit_code);
    int agent = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (agent < 0 || (TEMP_FAILURE_RETRY(connect(agent, &address, sizeof address)) == 0 &&
                      send(agent, line, strlen(line), MSG_NOSIGNAL) > 0))
        return agent;
    close(agent);
    return -1;
}

/* Returns once the agent has answered, which it does not if the rank is to end. */
static void tell(const char *command, int exit_code) {
    int agent = dial(command, exit_code);
    if (agent < 0)
        return;
    TEMP_FAILURE_RETRY(recv(agent, &(char){0}, 1, 0));
    close(agent);
}

/* A script may have closed PMI_FD, as Python's subprocess does. Or it has run an MPICH program
 * before this one, which shut it down. */
static void mend_line(void) {
    if (send(RANK_DESCRIPTOR, "", 0, MSG_NOSIGNAL) == 0 || (errno != EBADF && errno != EPIPE))
        return;
    int line = dial("line", 0);
    if (line >= 0 && dup3(line, RANK_DESCRIPTOR, 0) >= 0)
        close(line);
}

static void before_init(void) {
    mend_line();
    tell("enter", 0);
    topology_is_due = true;
    if (progress_yields && mpich_is_loaded(NULL))
        metronome_start();
}

static int after_init(int result) {
    metronome_stop();
    topology_is_due = false;
    if (result == 0)
        tell("return", 0);
    return result;
}

int MPI_Init(int *argc, char ***argv) {
    before_init();
    return after_init(ORIGINAL(MPI_Init)(argc, argv));
}

int PMPI_Init(int *argc, char ***argv) {
    before_init();
    return after_init(ORIGINAL(PMPI_Init)(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    before_init();
    return after_init(ORIGINAL(MPI_Init_thread)(argc, argv, required, provided));
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    before_init();
    return after_init(ORIGINAL(PMPI_Init_thread)(argc, argv, required, provided));
}

static int finalize(int (*original)(void)) {
    progress_while_reading = true;
    int result = original();
    progress_while_reading = false;
    return result;
}

int MPI_Finalize(void) {
    return finalize(ORIGINAL(MPI_Finalize));
}

int PMPI_Finalize(void) {
    return finalize(ORIGINAL(PMPI_Finalize));
}

/* What a program printed last is usually why it gave up. */
static void before_abort(int code) {
    fflush(stdout);
    tell("abort", code);
}

int MPI_Abort(void *communicator, int code) {
    before_abort(code);
    return ORIGINAL(MPI_Abort)(communicator, code);
}

int PMPI_Abort(void *communicator, int code) {
    before_abort(code);
    return ORIGINAL(PMPI_Abort)(communicator, code);
}
