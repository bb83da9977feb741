#include "agent/keeper/custody/examiner.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "agent/keeper/launch/spawn.h"
#include "agent/keeper/outcome.h"
#include "agent/keeper/procfs.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/codec.h"

static bool run(struct examiner *examiner, int request, struct error *error) {
    char path[PATH_MAX];
    if (!process_sibling(path, "halter-examiner", error))
        return false;
    struct spawn spawn = {
        .path = path,
        .arguments = (char *[]){path, NULL},
        .environment = environ,
        .directory = "/",
        .umask = S_IRWXG | S_IRWXO,
        .descriptors = {request, examiner->findings, -1},
    };
    struct spawn_failure failure;
    if ((examiner->pid = spawn_process(&spawn, &failure)))
        return true;
    errno = failure.cause;
    return fail_errno(error, "cannot run %s", path);
}

bool examiner_start(struct examiner *examiner, const Examiner__Request *request,
                    struct error *error) {
    struct buffer packed = {0};
    MUST(codec_pack(request, &packed));
    int input = memfd_create("request", MFD_CLOEXEC);
    examiner->findings = memfd_create("findings", MFD_CLOEXEC);
    bool started =
        input >= 0 && examiner->findings >= 0 && file_write(input, packed.data, packed.size)
            ? run(examiner, input, error)
            : fail_errno(error, "cannot write a request for halter-examiner");
    if (!started)
        file_close(&examiner->findings);
    file_close(&input);
    buffer_free(&packed);
    return started;
}

Examiner__Findings *examiner_finish(struct examiner *examiner, int wait_status,
                                    const struct rusage *usage, struct error *error) {
    struct buffer bytes = {0};
    Examiner__Findings *findings = NULL;
    if (wait_status == 0 &&
        file_read(procfs_descriptor(getpid(), examiner->findings).text, GIB, &bytes, NULL))
        findings = examiner__findings__unpack(NULL, bytes.size, bytes.data);
    if (!findings)
        fail(error, ERROR_SYSTEM, "halter-examiner failed (see the agent's log)");
    buffer_free(&bytes);
    outcome_discount(usage);
    file_close(&examiner->findings);
    examiner->pid = 0;
    return findings;
}

bool examiner_doze(int64_t deadline) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int64_t time = MAX(deadline - clock_now(), 0);
    struct timespec timeout = {.tv_sec = time / SECOND, .tv_nsec = time % SECOND * 1000};
    return time > 0 && sigtimedwait(&signals, NULL, &timeout) > 0;
}

Examiner__Findings *examiner_await(struct examiner *examiner, int64_t deadline,
                                   struct error *error) {
    int wait_status = 0;
    struct rusage usage = {0};
    pid_t reaped;
    while ((reaped = wait4(examiner->pid, &wait_status, WNOHANG, &usage)) == 0 &&
           examiner_doze(deadline))
        continue;
    if (reaped > 0)
        return examiner_finish(examiner, wait_status, &usage, error);
    /* It may be stuck on a disk, so it is left to be reaped along with the task. */
    kill(examiner->pid, SIGKILL);
    examiner_finish(examiner, W_EXITCODE(0, SIGKILL), &usage, NULL);
    fail(error, ERROR_TIMEOUT, "reading them took too long");
    return NULL;
}
