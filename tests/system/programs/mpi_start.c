/* Says whether it was made to yield while it spun inside MPICH's MPI_Init, and what was left of
 * that. With an argument, it has a handler of its own for SIGURG. */
#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int sched_yield(void);
int ucp_config_read(const char *prefix, const char *file, void **config);

static volatile sig_atomic_t yields;
static volatile sig_atomic_t signals;
static int yields_inside;

int sched_yield(void) {
    yields++;
    return (int)syscall(SYS_sched_yield);
}

static void count(int number) {
    signals += number == SIGURG;
}

/* For 20 ms of the processor. Returns how often it yielded. */
static int spin(void) {
    int before = yields;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return yields - before;
}

/* MPI_Init calls this. */
int ucp_config_read(const char *prefix, const char *file, void **config) {
    yields_inside += spin();
    return ((__typeof__(ucp_config_read) *)dlsym(RTLD_NEXT, __func__))(prefix, file, config);
}

int main(int argc, char **argv) {
    sighandler_t own = argc > 1 ? count : SIG_DFL;
    signal(SIGURG, own);
    MPI_Init(&argc, &argv);
    const char *handler = signal(SIGURG, count) == own ? "kept" : "lost";
    spin();
    printf("%s, handler %s, %d signals\n", yields_inside ? "yielded" : "spun", handler, signals);
    return MPI_Finalize();
}
