/* Ranks that wait by polling. "crossed" has two wait for each other from two lines, the first
 * without pause and the second sleeping. In "rounds", rank 0 looks to each of two others in turn:
 * one waits for it, and the other will send once there is a file "go". */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void crossed(int rank) {
    int value;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, &request);
    for (int found = 0; !found;) {
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        if (!found)
            MPI_Iprobe(1 - rank, 8, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        if (rank == 1)
            usleep(1000);
    }
}

static void make_rounds(void) {
    int value = 0;
    long tests = 0;
    long probes = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, &request);
    for (int found = 0; !found; tests++) {
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        for (volatile int source = 2; source > 0 && !found; source--, probes++)
            MPI_Iprobe(source, 8, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        usleep(1000);
    }
    MPI_Recv(&value, 1, MPI_INT, 2, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&(int){0}, 1, MPI_INT, 1, 9, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("%ld %ld\n", tests, probes);
}

static void rounds(int rank) {
    int value = 0;
    if (rank == 0)
        make_rounds();
    if (rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    while (rank == 2 && access("go", F_OK) != 0)
        usleep(10000);
    if (rank > 0)
        MPI_Send(&value, 1, MPI_INT, 0, rank == 1 ? 7 : 8, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    (strcmp(argv[1], "crossed") == 0 ? crossed : rounds)(rank);
    MPI_Finalize();
    return 0;
}
