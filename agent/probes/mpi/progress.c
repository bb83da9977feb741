#include "agent/probes/mpi/progress.h"

#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/keeper/rank.h"
#include "agent/probes/shared/original.h"

/* MPICH has one for each of its virtual interfaces. */
enum {
    MOST_WORKERS = 64
};

EXPORTED unsigned ucp_worker_progress(void *worker);
EXPORTED void ucp_worker_destroy(void *worker);

_Thread_local bool progress_while_reading;

bool progress_yields;

/* Those that MPI_Finalize has used. Others may be another library's, and busy on another thread. */
static void *workers[MOST_WORKERS];

__attribute__((constructor)) static void read_settings(void) {
    const char *setting = getenv("HALTER_MPI_YIELD");
    progress_yields = setting && strcmp(setting, "1") == 0;
}

static void **find_worker(const void *worker) {
    for (int i = 0; i < MOST_WORKERS; i++)
        if (workers[i] == worker)
            return &workers[i];
    return NULL;
}

static void replace_worker(const void *old, void *new) {
    void **place = find_worker(old);
    if (place)
        *place = new;
}

unsigned ucp_worker_progress(void *worker) {
    if (progress_while_reading && !find_worker(worker))
        replace_worker(NULL, worker);
    if (!progress_yields)
        return ORIGINAL(ucp_worker_progress)(worker);
    unsigned events = ORIGINAL(ucp_worker_progress)(worker);
    if (events == 0)
        sched_yield();
    return events;
}

void ucp_worker_destroy(void *worker) {
    replace_worker(worker, NULL);
    ORIGINAL(ucp_worker_destroy)(worker);
}

static void progress_until_readable(int descriptor) {
    struct pollfd wait = {.fd = descriptor, .events = POLLIN};
    unsigned events;
    do {
        events = 0;
        for (int i = 0; i < MOST_WORKERS; i++)
            events += workers[i] ? ucp_worker_progress(workers[i]) : 0;
    } while (poll(&wait, 1, events ? 0 : 1) <= 0);
}

ssize_t probe_read(int descriptor, void *bytes, size_t size) REPLACES(read);

ssize_t probe_read(int descriptor, void *bytes, size_t size) {
    if (descriptor == RANK_DESCRIPTOR && progress_while_reading)
        progress_until_readable(descriptor);
    return ORIGINAL(read)(descriptor, bytes, size);
}
