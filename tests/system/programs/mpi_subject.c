/* An MPI program that does as its first argument says. Rank 1 is the odd one out. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static int size;

static void wait_for_file(const char *path) {
    while (access(path, F_OK) < 0)
        usleep(10000);
}

static void give_up(int code) {
    printf("the mesh is tangled\n");
    MPI_Abort(MPI_COMM_WORLD, code);
}

static void misstep(void) {
    *(volatile int *)NULL = 1; /* NOLINT(clang-analyzer-core.NullDereference): it is meant to */
}

static void mislay(void) {
    static void *volatile block;
    block = malloc(777);
    block = NULL;
    (void)block;
}

/* Every rank hears from every other, so every address has to be right. */
static void greet(void) {
    int *mine = calloc(size, sizeof *mine);
    int *theirs = calloc(size, sizeof *theirs);
    for (int peer = 0; peer < size; peer++)
        mine[peer] = rank;
    MPI_Alltoall(mine, 1, MPI_INT, theirs, 1, MPI_INT, MPI_COMM_WORLD);
    int sum = 0;
    for (int peer = 0; peer < size; peer++)
        sum += theirs[peer];
    MPI_Comm node;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    printf("rank %d of %d, sum %d, %d here\n", rank, size, sum, neighbours);
    fflush(stdout);
    free(mine);
    free(theirs);
}

int main(int argc, char **argv) {
    const char *act = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 1 && strcmp(act, "abort") == 0)
        give_up((int)strtol(argv[2], NULL, 10));
    if (rank == 1 && strcmp(act, "crash") == 0)
        misstep();
    if (rank == 1 && strcmp(act, "err") == 0)
        MPI_Send(&rank, 1, MPI_INT, size, 0, MPI_COMM_WORLD);
    if (rank == 1 && strcmp(act, "quit") == 0)
        return 0;
    if (strcmp(act, "leak") == 0)
        mislay();
    greet();
    if (strcmp(act, "wait") == 0)
        wait_for_file(argv[2]);
    MPI_Finalize();
    return 0;
}
