#include "agent/keeper/rank.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "agent/keeper/custody/custody.h"
#include "agent/keeper/custody/principal.h"
#include "agent/keeper/launch/binary.h"
#include "common/file.h"
#include "proto/model/diagnosis.h"

/* It is linked statically, or with stubs in place of MPI. */
static bool has_mpi_built_in(const char *program) {
    uint64_t offset;
    return binary_find_symbol(program, "MPI_Init", &offset) ||
           binary_find_symbol(program, "MPI_Init_thread", &offset) ||
           binary_find_symbol(program, "mpi_init_", &offset);
}

int rank_dial(const Keeper__Rank *rank, const char *program, struct error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/" RANK_SOCKET, rank->folder);
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (line >= 0 && connect(line, &address, sizeof address) == 0 &&
        dprintf(line, "cmd=halter_line rank=%u built_in=%d\n", rank->number,
                has_mpi_built_in(program)) > 0)
        return line;
    fail_errno(error, "cannot reach its agent at %s", address.sun_path);
    file_close(&line);
    return -1;
}

/* Only a process of this tree has a stack here. */
static Wire__Stack *find_stack(const Wire__Diagnosis *diagnosis, uint32_t pid, uint32_t thread) {
    for (size_t i = 0; i < diagnosis->n_stacks; i++)
        if (diagnosis->stacks[i]->pid == pid && diagnosis->stacks[i]->thread == thread)
            return diagnosis->stacks[i];
    return NULL;
}

void rank_arrest(struct custody *custody, const Keeper__Abort *abort, int64_t lease) {
    if (!abort->detail || !custody->pid || custody->is_ending || custody->inquest.stage ||
        custody->watch.mode == WIRE__ON_CRASH__OFF)
        return;
    pid_t pid = (pid_t)abort->pid ?: principal_find(custody->pid);
    pid_t thread = (pid_t)abort->thread ?: pid;
    if (custody->borrower) {
        if (pid == (pid_t)custody->stop.pid)
            tgkill(pid, thread, SIGABRT);
        return;
    }
    custody_sample(custody, WIRE__DIAGNOSIS__KIND__RUNTIME_ERROR, lease);
    Wire__Diagnosis *diagnosis = custody->inquest.diagnosis;
    DIAGNOSIS_SET_TEXT(diagnosis, detail, "%s", abort->detail);
    Wire__Stack *stack = find_stack(diagnosis, (uint32_t)pid, (uint32_t)thread);
    if (!stack)
        return;
    DIAGNOSIS_SET(stack, role, WIRE__STACK__ROLE__FAULTED);
    if (custody->watch.mode >= WIRE__ON_CRASH__HOLD)
        custody_detain(custody, pid, diagnosis_copy(diagnosis));
}
